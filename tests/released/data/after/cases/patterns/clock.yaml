failuremap: pattern
id: clock-time
title: A time of day on the 24-hour clock
pattern: '([01][0-9]|2[0-3]):[0-5][0-9]'
accepts: ['00:00', '19:59', '23:59']
refuses: ['24:00', '12:60']
must_catch:
  - '[0-2][0-9]:[0-5][0-9]'
  - '[0-2][0-3]:[0-5][0-9]'
