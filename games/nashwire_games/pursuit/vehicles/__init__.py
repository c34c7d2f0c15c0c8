"""How agents move: a module for each vehicle, which `dispatch` lists."""
