version: 1
defaults:
  verify: [npm test]
