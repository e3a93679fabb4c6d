"""What the window knows besides the project: route, candidates, playback. No widgets."""
