extends: barter
name: barter-temptation
description: Every barter institution in societies that are more and less ready to cheat, with no trolls.
rounds: 60
agents:
  traders:
    policy: {type: self_interested, theta: {type: uniform, low: 0, high: 3}}
mechanisms:
  trolls: null
sweep:
  seeds: 20    # some of these societies tip on one seed in five or ten, which fewer seeds often miss
  grid:
    agents.traders.policy.theta.high: [1, 2, 3, 4, 6, 12]
