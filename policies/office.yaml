branch: main
timezone: UTC
people:
  me: {role: owner, email: me@example.test}

# Alarms need a channel that reaches you, from channels.yaml. `reeve doctor` fails without one.
# alarms: {channel: phone}
