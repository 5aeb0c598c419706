handover:
  {role: triage-cart, status: confirmed, next-action: Go on., dispatch-mode: grouped, parallel-wave-size: 1}
round: 2
count: 2
ids: [F-1]
notes: absent.md
verdict: approve
checks: [{met: false}]
