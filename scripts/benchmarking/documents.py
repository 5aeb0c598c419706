"""Returns for the built-in `probe` schema, and the faults that models put in them."""

from benchmarking import phrases


def probe_return(random, words):
    """A valid return. Like a real one, it has fields that the schema allows without naming them."""
    status = random.choices(["clean", "findings-emitted", "blocked"], [4, 5, 1])[0]
    document = {"handover": _handover(random, words, status), "journey": words["journey"]}
    if status == "findings-emitted":
        document |= _findings(random, words)
    else:
        document["findings-emitted"] = 0
    if status == "blocked":
        document["blocked-reason"] = words.one(phrases.BLOCKERS)
    document["tests-added"] = random.randrange(7)
    document["summary"] = " ".join(words.some(phrases.OBSERVATIONS, 2, 4))
    if status != "findings-emitted" or random.random() < 0.4:
        document["scenarios"] = _scenarios(random, words)
    if status != "findings-emitted":
        document["notes"] = words.some(phrases.OBSERVATIONS, 1, 3)
    if random.random() < 0.5:
        document["environment"] = {
            "browser": words["browser"],
            "headless": random.random() < 0.8,
            "duration-seconds": round(random.uniform(20, 900), 1),
            "retries": random.choice([None, 1, 2]),
        }
    return document


def _handover(random, words, status):
    optional = {
        "cycle": random.choice([1, 1, 2, 3, "2"]),
        "dispatch-mode": random.choice(["per-journey", "per-journey", "grouped"]),
        "parallel-wave-size": random.randint(1, 16),
    }
    return {
        "role": f"probe-{words['journey']}",
        "status": status,
        "next-action": words.one(phrases.NEXT_ACTIONS[status]),
        **{key: value for key, value in optional.items() if random.random() < 0.5},
    }


def _findings(random, words):
    first = random.randint(1, 400)
    findings = [
        {
            "id": f"{words['journey']}-F-{number:03}",
            "severity": random.choice(["low", "medium", "high", "critical"]),
            "title": bug,
            "location": f"{words['spec']}:{random.randint(8, 240)}",
        }
        for number, bug in enumerate(words.some(phrases.BUGS, 1, 4), first)
    ]
    fields = {"findings-emitted": len(findings), "finding-ids": [finding["id"] for finding in findings]}
    if random.random() < 0.3:
        fields["spill"] = f"tests/e2e/docs/findings/{words['journey']}.md"
    return fields | {"findings": findings}


def _scenarios(random, words):
    names = words.some(phrases.SCENARIOS, 3, 6)
    return (
        names if random.random() < 0.5 else [{"name": name, "runs": random.randint(1, 5)} for name in names]
    )


def spoil(random, document):
    """Put in one fault, or sometimes two. No fault undoes another."""
    for fault in sorted(random.sample(FAULTS, random.choice([1, 1, 1, 2])), key=FAULTS.index):
        fault(document)


def _blocked_with_a_misspelt_reason(document):
    document["handover"]["status"] = "blocked"
    document["blocked_reason"] = document.pop("blocked-reason", "Staging is down.")


def _findings_without_ids(document):
    document["handover"]["status"] = "findings-emitted"
    document.pop("finding-ids", None)


def _invented_status(document):
    document["handover"]["status"] = "done"


def _no_next_action(document):
    del document["handover"]["next-action"]


def _cycle_from_zero(document):
    document["handover"]["cycle"] = 0


def _misspelt_mode(document):
    document["handover"]["dispatch-mode"] = "per_journey"


def _quoted_count(document):
    document["tests-added"] = str(document["tests-added"])


def _journey_by_its_title(document):
    document["journey"] = document["journey"].removeprefix("j-").title()


def _empty_list_of_ids(document):
    document["finding-ids"] = []


def _summary_as_a_list(document):
    document["summary"] = document["summary"].split(". ")


def _null_for_an_absent_field(document):
    document["spill"] = None


def _no_envelope(document):
    document.update(document.pop("handover"))


# In the order in which they are applied.
FAULTS = (
    _blocked_with_a_misspelt_reason,
    _findings_without_ids,
    _invented_status,
    _no_next_action,
    _cycle_from_zero,
    _misspelt_mode,
    _quoted_count,
    _journey_by_its_title,
    _empty_list_of_ids,
    _summary_as_a_list,
    _null_for_an_absent_field,
    _no_envelope,
)
