# yaml-language-server: $schema=SCHEMA
# Run with: npx skillarena run NAME.yaml
benchmark: starter
protocol: holdout
method:
  - static
  - linear
  - name: skillvine
    options: { epochs: 2 }
seeds: [1, 2, 3]
model: sim
# model: anthropic/claude-haiku-4-5
# max-cost: 20
out: runs/NAME
