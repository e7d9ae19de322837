"""The default playable model: follow the agent, cluster its steps into actions, and draw around it."""
