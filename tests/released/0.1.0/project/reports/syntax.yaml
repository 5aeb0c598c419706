summary: one: two
