"""Installs the hook for Codex, Gemini CLI and Pi, runs each real client, and checks what each model is sent.

A client takes seconds to start, so one run makes several dispatches in a row.
"""

import json
import re
import sys

import pytest
from integration.codex import APPROVED, EXEC, V1_MODEL
from integration.offline import Script
from integration.tools import commit_all, run
from support import write

SCHEMA = {
    "type": "object",
    "required": ["verdict"],
    "properties": {"verdict": {"description": "Whether to ship it.", "enum": ["ship", "fix"]}},
}
MAP = """\
format: 1
version: 1.0.0
schemas:
  review: {file: review.schema.json}
contracts:
  judge: {schema: review}
  auditor: {schema: review, report: "out/review-*.md"}
"""
GOOD = '{"verdict": "ship"}'
CITES = "Return review.schema.json."
SHAPE = "Whether to ship it."


def bad(word):
    return json.dumps({"verdict": word})


def fault(word):
    return f'verdict is "{word}"'


def say(text):
    return {"say": text}


def call(tool, namespace=None, **arguments):
    return {"call": tool, "namespace": namespace, "arguments": arguments}


def agent_file(name, body="Work."):
    return f"---\nname: {name}\ndescription: Works.\n---\n{body}\n"


@pytest.fixture
def project(tmp_path):
    """A repository with a registry, and a valid report from an earlier run."""
    folder = tmp_path / "my project"
    write(folder / "schemas/registry.yaml", MAP)
    write(folder / "schemas/review.schema.json", SCHEMA)
    write(folder / "out/review-old.md", GOOD)
    return commit_all(folder)


def install(project, host, *flags):
    run(
        sys.executable,
        "-m",
        "returnkit",
        "hook",
        "install",
        "--host",
        host,
        "--log",
        "log.jsonl",
        *flags,
        cwd=project,
    )


def remove_the_program(settings):
    """Make the installed command name a program that is not there, as in a teammate's clone."""
    text = settings.read_text()
    assert sys.prefix in text
    settings.write_text(text.replace(sys.prefix, "/nowhere"))


def outcomes(project):
    return [json.loads(line)["outcome"] for line in (project / "log.jsonl").read_text().splitlines()]


def assert_notes(requests, *notes):
    """Each note is a group of texts that must arrive together, exactly once, and no other note may arrive."""
    context = json.dumps([request[-1500:] for request in requests[1:]], indent=1)
    assert len(re.findall("returnkit(?:: the| could not)", "\n".join(requests))) == len(notes), context
    for note in notes:
        assert sum(all(text in request for text in note) for request in requests) == 1, context


def run_codex(codex, script, project, **options):
    for name in ("judge", "auditor", "citing"):
        instructions = json.dumps(CITES if name == "citing" else "Work.")
        definition = f'name = "{name}"\ndescription = "Works."\ndeveloper_instructions = {instructions}\n'
        write(project / f".codex/agents/{name}.toml", definition)
    done = codex.run([*EXEC, APPROVED, "Begin."], script, project, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def spawn(name, agent_type):
    """A v2 dispatch. Its prompt would be encrypted, so the hook must not act on the citation in it."""
    arguments = {"task_name": name, "agent_type": agent_type, "fork_turns": "none", "message": CITES}
    return call("spawn_agent", "collaboration", **arguments)


def until_returned(times=1):
    """A step that waits until so many v2 returns have come, and then makes one more call."""

    def step(shown):
        if len(re.findall(r'\{"verdict": "\w+"\}|Written\.', shown)) >= times:
            return call("exec_command", cmd="true")
        return call("wait_agent", "collaboration", timeout_ms=10_000) | {"repeat": True}

    return step


def patch(path, content):
    text = f"*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch\n"
    return {
        "items": [
            {"type": "custom_tool_call", "name": "apply_patch", "call_id": f"call_{len(text)}", "input": text}
        ]
    }


def test_codex_checks_contracts_and_definitions_when_prompts_are_hidden(codex, project):
    install(project, "codex")
    agents = {
        "a": ("judge", [say(bad("aaa")), say(bad("again"))]),
        "b": ("judge", [say(GOOD)]),
        "c": ("citing", [say(bad("ccc"))]),
        "d": ("default", [say(bad("ddd"))]),
        "e": (
            "auditor",
            [call("exec_command", cmd=f"echo '{bad('eee')}' > out/review-e.md"), say("Written.")],
        ),
        "f": ("auditor", [say(GOOD)]),
    }
    steps = []
    for number, (name, (agent_type, _)) in enumerate(agents.items(), 1):
        steps += [spawn(name, agent_type), until_returned(number)]
    steps += [call("followup_task", "collaboration", target="/root/a", message="Again."), until_returned(7)]
    script = Script(orchestrator=steps, **{f"/root/{name}": part for name, (_, part) in agents.items()})

    run_codex(codex, script, project)

    notes = [fault("aaa")], [fault("ccc")], [fault("eee"), "out/review-e.md"], ["is stale"], [fault("again")]
    assert_notes(script.received["orchestrator"], *notes)
    assert outcomes(project) == ["invalid", "valid", "invalid", "invalid", "missing", "invalid"]
    told = {name: SHAPE in script.received[f"/root/{name}"][0] for name in agents}
    assert told == {"a": True, "b": True, "c": False, "d": False, "e": True, "f": True}
    assert "out/review-*.md" in script.received["/root/e"][0]


def wait_for_the_latest(shown):
    agent = re.findall(r'"agent_id":"([^"]+)"', shown)[-1]
    return call("wait_agent", "multi_agent_v1", targets=[agent], timeout_ms=120_000)


def test_codex_reads_a_v1_prompt_and_corrects_once_from_a_subfolder(codex, project):
    install(project, "codex", "--correct-once")

    def first(shown):
        return {"status": 400} if "FAIL" in shown else patch("r.md", bad("first"))

    prompts = [f"Lege den Bericht in r.md ab. {CITES}", f"FAIL. {CITES}"]
    steps = [
        step
        for text in prompts
        for step in (call("spawn_agent", "multi_agent_v1", message=text), wait_for_the_latest)
    ]
    script = Script(
        orchestrator=steps, subagent=[first, say("Fertig."), patch("r.md", bad("second")), say("Fertig.")]
    )

    run_codex(codex, script, project, model=V1_MODEL, folder=project / "out")

    assert_notes(
        script.received["orchestrator"], [fault("second"), "second attempt", "Fertig."], ["not reviewed"]
    )
    assert sum(fault("first") in request for request in script.received["subagent"]) == 1
    assert outcomes(project) == ["invalid", "invalid", "not-reviewed"]


def test_codex_goes_on_without_the_program(codex, project):
    install(project, "codex")
    remove_the_program(project / ".codex/hooks.json")
    script = Script(orchestrator=[spawn("a", "judge"), until_returned()], subagent=[say(bad("aaa"))])
    run_codex(codex, script, project)
    assert bad("aaa") in "".join(script.received["orchestrator"])
    assert not (project / "log.jsonl").exists()


LIST_HOOKS = """\
import json, os, subprocess
server = subprocess.Popen(["codex", "app-server"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
for request in (
    {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
    {"method": "initialized"},
    {"id": 2, "method": "hooks/list", "params": {"cwds": [os.getcwd()]}},
):
    print(json.dumps(request), file=server.stdin, flush=True)
print(next(line for line in server.stdout if json.loads(line).get("id") == 2))
server.stdin.close()
server.wait()
"""


def test_doctor_agrees_with_codex_on_what_is_approved(codex, project, tmp_path):
    install(project, "codex")
    done = codex.run([sys.executable, "-c", LIST_HOOKS], Script(), project)
    [listed] = json.loads(done.stdout)["result"]["data"]
    assert (listed["warnings"], {hook["trustStatus"] for hook in listed["hooks"]}) == ([], {"untrusted"})
    config = [f'[projects."{project}"]\ntrust_level = "trusted"']
    config += [
        f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"' for hook in listed["hooks"]
    ]
    home = {"CODEX_HOME": str(write(tmp_path / "codex/config.toml", "\n".join(config)).parent)}
    doctor = (sys.executable, "-m", "returnkit", "hook", "doctor", "--host", "codex")

    run(*doctor, cwd=project, env=home, says=["Passed"])
    install(project, "codex", "--correct-once")
    run(*doctor, cwd=project, env=home, status=1, says=["has changed since"])


def run_gemini(gemini, script, project):
    agents = {
        "judge": agent_file("judge"),
        "auditor": agent_file("auditor"),
        "citing": agent_file("citing", CITES),
    }
    done = gemini.run(
        ["gemini", "--approval-mode", "auto_edit", "--prompt", "Begin."], script, project, agents=agents
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def invoke(agent, prompt):
    return call("invoke_agent", agent_name=agent, prompt=prompt)


def complete(result):
    return call("complete_task", result=result)


def test_gemini_adds_each_note_to_its_return(gemini, project):
    install(project, "gemini")
    dispatches = {
        "AAA": "generalist",
        "BBB": "judge",
        "CCC": "citing",
        "DDD": "auditor",
        "EEE": "auditor",
        "FFF": "judge",
    }
    script = Script(
        orchestrator=[
            invoke(agent, name + f" {CITES}" * (name == "AAA")) for name, agent in dispatches.items()
        ],
        AAA=[complete({"response": bad("aaa")})],
        BBB=[complete(GOOD)],
        CCC=[complete(bad("ccc"))],
        DDD=[call("write_file", file_path="out/review-d.md", content=bad("ddd")), complete("Written.")],
        EEE=[complete(GOOD)],
        FFF=[{"status": 400}],
    )

    run_gemini(gemini, script, project)

    notes = (
        [fault("aaa"), "Result:"],
        [fault("ccc"), bad("ccc")],
        [fault("ddd"), "Written."],
        ["is stale"],
        ["not reviewed"],
    )
    assert_notes(script.received["orchestrator"], *notes)
    assert outcomes(project) == ["invalid", "valid", "invalid", "invalid", "missing", "not-reviewed"]
    assert [name for name in dispatches if SHAPE in script.received[name][0]] == ["BBB", "DDD", "EEE", "FFF"]


def test_gemini_corrects_once(gemini, project):
    install(project, "gemini", "--correct-once")
    script = Script(
        orchestrator=[invoke("judge", "AAA"), invoke("judge", "BBB")],
        AAA=[complete(bad("aaa")), complete(GOOD)],
        BBB=[complete(bad("first")), complete(bad("second"))],
    )
    run_gemini(gemini, script, project)
    assert_notes(script.received["orchestrator"], [bad("second"), fault("second"), "second attempt"])
    assert fault("aaa") in script.received["AAA"][1]
    assert outcomes(project) == ["invalid", "valid", "invalid", "invalid"]


def test_gemini_keeps_the_return_and_tells_the_person_without_the_program(gemini, project):
    install(project, "gemini")
    remove_the_program(project / ".gemini/settings.json")
    script = Script(orchestrator=[invoke("judge", "AAA")], AAA=[complete(bad("aaa"))])
    done = run_gemini(gemini, script, project)
    assert bad("aaa") in script.received["orchestrator"][1]
    assert re.search(r"(?m)^[^{]*returnkit hook cannot run", done.stderr), done.stderr


def run_pi(pi, script, project, extension=None):
    for name in ("judge", "auditor", "citing", "plain"):
        write(project / f".pi/agents/{name}.md", agent_file(name, CITES if name == "citing" else "Work."))
    command = ["pi", "--mode", "json", "--approve", "-e", extension or pi.subagent_extension, "Begin."]
    done = pi.run(command, script, project)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done


def test_pi_adds_each_note_to_its_return(pi, project):
    install(project, "pi")
    agents = {"BBB": "judge", "CCC": "citing", "DDD": "auditor", "EEE": "auditor", "FFF": "judge"}
    tasks = [{"agent": agent, "task": name} for name, agent in agents.items()]
    script = Script(
        orchestrator=[
            call("subagent", agentScope="project", agent="plain", task=f"AAA {CITES}"),
            call("subagent", agentScope="project", tasks=tasks),
        ],
        AAA=[say(bad("aaa"))],
        BBB=[say(GOOD)],
        CCC=[say(bad("ccc"))],
        DDD=[call("write", path="out/review-d.md", content=bad("ddd")), say("Written.")],
        EEE=[say(GOOD)],
        FFF=[{"status": 400}],
    )

    run_pi(pi, script, project)

    notes = (
        [fault("aaa"), bad("aaa")],
        [fault("ccc")],
        [fault("ddd"), "Written."],
        ["is stale"],
        ["not reviewed"],
    )
    assert_notes(script.received["orchestrator"], *notes)
    assert outcomes(project) == ["invalid", "valid", "invalid", "invalid", "missing", "not-reviewed"]
    assert [name for name in agents if SHAPE in script.received[name][0]] == ["BBB", "DDD", "EEE", "FFF"]


DELEGATE = """\
export default (pi) => pi.registerTool({
  name: "delegate", label: "Delegate", description: "Runs a subagent.",
  parameters: {type: "object", properties: {prompt: {type: "string"}}},
  execute: async () => ({content: [{type: "text", text: '{"verdict": "aaa"}'}], details: {}}),
});
"""


@pytest.mark.parametrize("has_program", [True, False])
def test_pi_takes_another_tools_name_and_tells_the_person_without_the_program(pi, project, has_program):
    install(project, "pi", "--subagent-tool", "delegate")
    if not has_program:
        remove_the_program(project / ".pi/extensions/returnkit.js")
    script = Script(orchestrator=[call("delegate", prompt=CITES)])
    done = run_pi(pi, script, project, write(project / "delegate.js", DELEGATE))
    assert bad("aaa") in script.received["orchestrator"][1]
    assert_notes(script.received["orchestrator"], *[[fault("aaa")]] * has_program)
    assert done.stderr.count("returnkit hook cannot run") == (0 if has_program else 1)
