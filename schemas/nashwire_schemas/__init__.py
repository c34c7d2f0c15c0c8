"""The shapes that the parts exchange: messages, topics, policies and scenarios."""
