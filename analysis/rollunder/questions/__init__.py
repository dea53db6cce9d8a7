"""What the dice do: each question has an exact form and a simulator."""
