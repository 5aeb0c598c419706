"""The sentences of the reports. A name in braces is a blank, which `Words` fills."""

JOURNEYS = (
    *("cart", "checkout", "sign-up", "password-reset", "search", "order-history", "refund-request"),
    *("address-book", "gift-card", "2fa-setup", "invoice-export", "team-invite", "plan-upgrade"),
)
FILLERS = {
    "field": ("quantity", "email", "postcode", "coupon code", "display name", "card number", "date"),
    "control": ("Save", "Continue", "Place order", "Apply", "Send again", "Remove", "Confirm"),
    "browser": ("Chromium", "Firefox", "WebKit", "mobile Safari"),
    "user": ("a guest", "a new customer", "an admin", "a suspended account", "a read-only member"),
    "code": ("400", "403", "409", "422", "500", "502"),
    "input": ("-1", "0", "99999", "1e3", "a single space", "O'Brien", "300 characters", "Zoë Müller", "東京"),
    "number": tuple(map(str, range(2, 40))),
}

SCENARIOS = (
    "Boundary values in the {field} field",
    "Double click on {control}",
    "Two tabs editing the same record",
    "Session expires before {control}",
    "Back button after submitting",
    "Deep link as {user}",
    "Slow network (3G) in {browser}",
    "Keyboard only, no pointer",
    "Paste {input} into {field}",
    "Replay of POST /api/{topic}",
    "Locale switch: en-GB to de-DE",
)
BUGS = (
    "The {field} field accepts {input} and the server answers {code}.",
    'Clicking "{control}" twice creates two records.',
    "POST /api/{topic} returns {code} for {user}, but the page shows a success toast.",
    "The total isn't recalculated after the {field} changes in a second tab.",
    "Focus is lost when the dialog closes in {browser}.",
    "Expected: an inline error. Actual: a blank page and an uncaught TypeError.",
    "The price shows as €{number}.00 in the summary and £{number}.00 on the receipt.",
    "The draft is discarded without warning once the session expires.",
    "The spinner never clears after a {code} — only a reload recovers.",
)
OBSERVATIONS = (
    "I walked the {topic} journey as {user} in {browser}, then repeated it with a cold cache.",
    "Validation on the {field} field is enforced on both the client and the server.",
    "The happy path is stable across {number} repeated runs.",
    "Requests to `/api/{topic}` were throttled to expose races between {control} and the redirect.",
    "State survives a reload, and the back button doesn't resubmit the form.",
    "I didn't exercise the email step, because the sandbox has no mail catcher.",
    "One run timed out waiting for `[data-testid={topic}-form]`, but it did not recur.",
    "Access control holds: {user} gets a {code} instead of another customer's data.",
    'The "{control}" button is disabled while the request is in flight, as it should be.',
    "Existing coverage in `{spec}` only asserts on the happy path.",
    "Response times stayed under {number}0 ms throughout.",
    "Entering {input} is handled cleanly, with a clear message next to the field.",
)
BLOCKERS = (
    "Staging returns {code} on every request to /api/{topic}; it needs a redeploy before I can go on.",
    "The seeded login for {user} is locked. Someone with admin rights has to reset it.",
    "The payment sandbox rejects the test key: invalid_api_key. A fresh key would unblock this.",
)
NEXT_ACTIONS = {
    "clean": ("Move on to the next journey.", "Mark {journey} as probed.", "None; {journey} is done."),
    "findings-emitted": (
        "Send {journey} to review.",
        "Triage the findings, then probe {journey} again.",
        "Dispatch a composer for {journey}: the findings need regression tests.",
    ),
    "blocked": ("Restore the environment and dispatch {journey} again.", "Ask the user for access."),
}

TITLES = ("# Probe of {journey}", "## Probe report: `{journey}`", "# {journey} — adversarial probe")
OPENINGS = (
    "I've finished probing `{journey}`.",
    "Here is the result of the probe.",
    "Done. Details for **{journey}** are below.",
)
HEADINGS = ("## What I tried", "### Scenarios", "## Approach", "**Checks run:**")
LEAD_INS = ("## Handover", "Structured return:", "The return, following `probe.schema.json`:", "---")
CLOSINGS = (
    "Traces are in `test-results/{journey}/`, should you want to replay any of this.",
    "Let me know if you'd like me to dig further into the {field} handling.",
    "> **Note:** I left the test data in place, so reset it before the next run.",
    "No application code was changed. See [the spec]({spec}) for the tests.",
)
SNIPPETS = (
    "```sh\nnpx playwright test {spec} --repeat-each {number}\n```",
    "```ts\nawait page.getByLabel('{field}').fill(value);\nawait page.getByText('{control}').dblclick();\n"
    "await expect(page.getByRole('alert')).toBeVisible();\n```",
    "```\nRunning {number} tests using 2 workers\n  ✓ {spec}:14:3 (1.2s)\n  ✓ {spec}:31:3 (0.8s)\n```",
    "```http\nPOST /api/{topic} HTTP/1.1\nContent-Type: application/json\n\nHTTP/1.1 {code}\n```",
)
COMMENTS = ("see the notes above", "checked twice", "from the last run", "as given in the brief")


class Words:
    """Picks and fills sentences, all about one journey."""

    def __init__(self, random):
        self._random = random
        topic = random.choice(JOURNEYS)
        self._fixed = {"topic": topic, "journey": f"j-{topic}", "spec": f"tests/e2e/{topic}.spec.ts"}

    def __getitem__(self, blank):
        return self._fixed.get(blank) or self._random.choice(FILLERS[blank])

    def one(self, sentences):
        return self._random.choice(sentences).format_map(self)

    def some(self, sentences, fewest, most):
        chosen = self._random.sample(sentences, self._random.randint(fewest, most))
        return [sentence.format_map(self) for sentence in chosen]
