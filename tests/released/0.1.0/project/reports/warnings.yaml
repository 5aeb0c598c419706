handover: {role: example-1, status: answered, next-action: Go on.}
summary: see bug #42
size: 9007199254740993
