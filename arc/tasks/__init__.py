"""The queue's commands. The CLI, the dashboard, skills and the model's tools all come through here."""
