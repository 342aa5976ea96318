"""Answers "why did I get no toast?" by following an event from the agent's file to the screen."""
