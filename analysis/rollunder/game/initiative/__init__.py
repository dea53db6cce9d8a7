"""The mathematics of who acts when.

`procedure` turns the rules into a `scores.ScoreTable`. From that,
`positions` gives each combatant's chance of each place, and `orders` the likeliest whole orders.
A *roll-off* settles a tie at random, with every order of those tied equally likely.
"""
