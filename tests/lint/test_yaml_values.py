from support import edit, write


def test_the_gate_warns_of_a_cut_value_in_a_referenced_file_unless_that_is_ignored(cli, project):
    write("schemas/ticket.yaml", "type: string\npattern: ^issue #[0-9]+$\n")
    edit("schemas/scout.schema.json", '"properties": {', '"properties": {"ticket": {"$ref": "ticket.yaml"},')
    run = cli("gate")
    assert run.status == 0
    assert run.out.count("[comment-cuts-value]") == 1
    assert "ticket.yaml:2:17: warning" in run.out
    assert cli("gate", "--strict").status == 1
    assert "comment-cuts-value" not in cli("gate", "--ignore", "comment-cuts-value").out
    edit("schemas/registry.yaml", "roles:", "lint: {ignore: [comment-cuts-value]}\nroles:")
    assert "comment-cuts-value" not in cli("gate").out
