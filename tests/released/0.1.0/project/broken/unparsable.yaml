format: [1
