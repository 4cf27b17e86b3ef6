"""Navigation metrics and leaderboard files."""
