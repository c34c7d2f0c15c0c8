"""Networked multi-agent games: pursuit and RoboCup 2D soccer over MQTT."""
