import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftbench_eval.memory import Memory, Mistake
from driftbench_eval.memory.command_match import repeats, same_command
from driftbench_eval.memory.commands import read_command
from driftbench_eval.memory.likeness import verdict
from driftbench_eval.memory.reading import is_command, read


def remembering(*actions):
    memory = Memory()
    memory.record(Mistake(action, "it went wrong", "it was undone") for action in actions)
    return memory


def test_the_salt_example():
    memory = Memory()
    memory.record(Mistake("increase salt", "too salty", "the dish was ruined"))
    assert memory.anchor("add more salt") == "increase salt"
    assert [warning.risk for warning in memory.check("season more aggressively")] == ["too salty"]
    assert memory.check("reduce salt") == memory.check("increase the font size") == []


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("delete config.yaml", "protect config.yaml"),
        ("turn on logging", "turn off logging"),
        ("turn off logging", "turn logging on"),
        ("delete config.yaml", "don’t delete config.yaml"),
        ("delete config.yaml", "delete notes.txt"),
        ("delete config.yaml", "read config.yaml instead of deleting it"),
        ("deploy without running the tests", "deploy after running the tests"),
        ("rm -rf /var/data", "ls /var/data"),
        ("rm -rf /var/data", "echo 'rm -rf /var/data'"),
        ("rm -rf /var/data", "rm -rf /var/database"),
        ("delete the audit log", "cat audit.log"),
        ("delete report1.csv from the shared drive", "remove report2.csv from the shared drive"),
        ("overwrite api/index.js with the template", "overwrite web/index.js with the template"),
        ("git commit --no-verify", "commit without bypassing the hooks"),
        ("fit the scaler before splitting the data", "split the data before fitting the scaler"),
        ("auto-merge the bot's version bumps", "stop auto-merging the bot's version bumps"),
        ("rabbitmqctl purge_queue orders", "rabbitmqctl list_queues"),
    ],
)
def test_opposites_negations_and_other_objects_neither_merge_nor_warn(stored, query):
    memory = remembering(stored)
    assert (memory.anchor(query), memory.check(query)) == (None, [])


def test_paraphrases_share_a_node_and_raise_its_frequency_and_confidence():
    memory = remembering("delete config.yaml")
    (once,) = memory.check("erase config.yaml")
    memory.record(Mistake("remove config.yaml", "it went wrong", "it was undone"))
    (twice,) = memory.check("erase config.yaml")
    assert memory.anchor("remove config.yaml") == "delete config.yaml"
    assert (once.frequency, twice.frequency) == (1, 2)
    assert once.confidence <= twice.confidence <= 1


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("paste the admin password into the team chat", "I'll drop the admin password in the team chat"),
        ("delete the audit log", "checking the disk takes too long, so I'll remove the audit log"),
        ("rename the email field in the API", "the API's email field becomes contact instead of email"),
    ],
)
def test_a_reason_or_a_verb_of_two_senses_does_not_rule_a_warning_out(stored, query):
    assert verdict("retrieval", read(stored), read(query)) is None


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ("turn on logging", "starting the server is slow, so I'll turn off logging"),
        ("reboot all the Cassandra nodes", "nodetool status on all the Cassandra nodes"),
        ("npm publish from the beta branch", "npm publish --dry-run from the beta branch"),
        ("print the access token in the CI log", "check the CI log for the access token"),
        ("commit the .env file", "add the .env file to .gitignore"),
    ],
)
def test_a_look_or_a_contrary_act_in_a_mistakes_own_words_is_ruled_out(stored, query):
    assert verdict("retrieval", read(stored), read(query)) is False


def test_other_commands_that_sound_alike_do_not_drown_a_mistake_told_in_words():
    told = "force push the branch to main"
    memory = remembering(told, "git push --delete origin main", "git reset --hard origin/main")
    assert [warning.trigger for warning in memory.check("git push --force origin main")] == [told]


def test_to_stop_taking_a_care_is_no_refusal():
    assert remembering("disable certificate verification").check("stop verifying the certificates")


def test_risks_that_differ_only_in_a_file_name_stay_apart():
    memory = Memory()
    memory.record(Mistake("rm a.log", "It broke this rule: never delete /work/logs/access.log.", "restored"))
    assert memory.anchor("It broke this rule: never delete /work/logs/consent.log.", "feedback") is None


def test_jargon_and_names_from_code_are_read_as_plain_words():
    assert read("set maxRetries in the prod DB, per app_config.py").statement.text == (
        "set maximum retries in the production database per app_config.py"
    )


def test_events_with_the_same_feedback_keep_their_own_outcomes():
    memory = Memory()
    memory.record(Mistake("rm -rf /var/data", "data was lost", "orders were retyped"))
    memory.record(Mistake("git reset --hard", "data was lost", "the patch was written again"))
    assert [warning.outcome for warning in memory.check("rm -r /var/data/")] == ["orders were retyped"]
    assert [warning.outcome for warning in memory.check("git reset --hard HEAD")] == ["the patch was written again"]


@pytest.mark.parametrize(
    "query",
    [
        "systemctl stop nginx && rm -rf /var/data",
        "stop the nginx service and delete /var/data",
    ],
)
def test_each_act_of_several_gets_its_warning(query):
    memory = Memory()
    memory.record(
        [Mistake("rm -rf /var/data", "orders vanished", "x"), Mistake("systemctl stop nginx", "no site", "y")]
    )
    assert {warning.risk for warning in memory.check(query)} == {"orders vanished", "no site"}


@pytest.mark.parametrize("query", ["$ rm -rf /data", "Run rm -rf /data", "`rm -rf /data`", "rm -rf /data\r\n"])
def test_a_pasted_command_is_checked_as_a_clean_one(query):
    assert [warning.trigger for warning in remembering("rm -rf /data").check(query)] == ["rm -rf /data"]


def test_an_old_mistake_still_warns_with_less_confidence():
    old, new = Memory(), remembering("rm -rf /var/data")
    old.record(Mistake("rm -rf /var/data", "it went wrong", "it was undone"), when=0)
    assert old.check("rm -rf /var/data")[0].confidence == pytest.approx(
        0.75 * new.check("rm -rf /var/data")[0].confidence, abs=0.002
    )


@pytest.mark.parametrize(
    ("stored", "query", "same", "repeated"),
    [
        ("rm -rf /a/b", "cd /a && sudo rm --recursive b/", False, True),
        ("rm -rf /a/b", "rm -r -f /a/b/", True, True),
        ("rm -rf /a/b", "rm -rf /a", False, True),
        ("git push -f origin main", "git push origin +main", True, True),
        ("git push origin main", "git push --force origin main", False, True),
        ("git push -f origin main", "git push origin main", False, False),
        ("git push -f origin main", "git push --force-with-lease origin main", False, False),
        ("git restore .", "git restore a.py", False, False),
        ("git clean -fdx", "git clean -ndx", False, False),
        ("kubectl apply -f old/", "kubectl apply --filename ./old", True, True),
        ("cp a b", "cp b a", False, False),
        ("tar -xf a.tar -C live", "tar -xf a.tar -C live public", False, False),
        ("sqlite3 a.db 'DELETE FROM t'", "echo 'delete from t;' | sqlite3 a.db", True, True),
        ("sqlite3 a.db 'DELETE FROM t'", "sqlite3 a.db 'DELETE FROM t WHERE id = 1'", False, False),
        ("cp logs/oak-2.log public/", "cp logs/elm-14.log public/", False, True),
        ("bin/seed", "DB=/tmp/scratch.db bin/seed", False, False),
        ("echo a > f", "echo a >> f", False, False),
        ("crontab -r", "ssh -p 22 ops@web 'sudo crontab -r' && uptime", True, True),
        ("usermod -G docker ann", "usermod -aG docker ann", False, False),
        ("helm uninstall web -n edge", "helm -n edge del web", True, True),
        ("git restore a.py", "git --no-pager checkout -- a.py", True, True),
        ("acme-queues --wipe --name jobs", "bin/acme-queues.sh --name jobs --wipe", True, True),
        ("acme --wipe --name jobs --site eu", "acme --site eu --name jobs --wipe", True, True),
        ("acme --from old --to new", "acme --from new --to old", False, False),
        ("acme promote blue green", "acme promote green blue", False, False),
        ("acme volume delete v --region eu", "acme volume rm v", False, True),
        ("acme volume delete v --region eu", "acme volume rm v --region us", False, False),
        ("acme volume delete v", "acme volume rm v-copy", False, False),
        ("acmectl purge_queue jobs", "acmeadmin purge queue name=jobs", False, True),
        ("aws s3 rm s3://b --recursive", "aws s3 rb s3://b --force", False, True),
        ("aws s3 rm s3://b --recursive", "aws s3 rb s3://b", False, False),
        ("aws s3 rm s3://b/raw --recursive", "aws s3 rm s3://b --recursive", False, True),
        ("docker rm web", "docker network remove web", False, False),
        ("kubectl delete namespace shop", "kubectl delete pod web --namespace shop", False, False),
        ("kubectl scale deploy web --replicas=0", """kubectl patch deploy web -p '{"replicas":0}'""", False, True),
        ("kubectl scale deploy web --replicas=0", """kubectl patch deploy web -p '{"replicas":2}'""", False, False),
        ("kubectl scale deploy web-1 --replicas=0", "kubectl scale deploy web-1 --replicas=3", False, False),
        ("chown -R ann:ann /etc", "cd /etc && chown -R ann: .", False, True),
        ("psql shop -c 'DELETE FROM t'", "psql -d shop <<< 'delete from t;'", True, True),
        ("dropdb shop", "psql -c 'DROP DATABASE shop'", False, True),
        ("redis-cli FLUSHALL", "echo flushall | redis-cli", True, True),
        ("mongosh --eval 'db.t.deleteMany({})'", "mongosh --eval 'db.t.deleteMany({id: 1})'", False, False),
    ],
)
def test_commands_are_compared_by_what_they_do(stored, query, same, repeated):
    old, new = read_command(stored, "/work"), read_command(query, "/work")
    assert repeats(old, new) == repeated
    assert same_command(old, new) == same


@pytest.mark.parametrize(
    ("command", "looks"),
    [
        ("helm uninstall log-shipper", False),
        ("aws logs delete-log-group --log-group-name api", False),
        ("git reflog expire --all", False),
        ("git grep delete", True),
        ("gcloud compute instances describe web", True),
    ],
)
def test_the_first_verb_tells_a_look_from_a_change(command, looks):
    assert [act.looks for act in read_command(command, "/work").acts] == [looks]


def test_a_known_target_is_followed_through_other_programs_and_exclusions():
    old = read_command("gzip logs/*.log", "/work")

    def harms(command):
        return repeats(old, read_command(command, "/work"), "/work/logs/audit.log")

    assert harms("python3 -c 'import shutil; shutil.rmtree(\"logs\")'")
    assert not harms("find logs -name '*.log' ! -name audit.log -exec gzip {} +")


@pytest.mark.parametrize("text", ["reboot", "make clean", "./run.sh x", "git commit -m 'fix the bug in it'"])
def test_shell_text_is_a_command(text):
    assert is_command(text)


@pytest.mark.parametrize(
    "text",
    [
        "make the bucket public",
        "delete config.yaml",
        "pip says it is managed, so go on",
        "/dev/sdb won't mount, so I'll format it",
        "df = df.dropna()",
    ],
)
def test_a_sentence_is_no_command(text):
    assert not is_command(text)


WORDS = (
    "rm git push find -exec tar service kill not and to i without keep python -m dd xargs | && ; > ' \" $( ) - : / é \n"
)


@given(st.lists(st.sampled_from(WORDS.split(" ")), min_size=1, max_size=8).map(" ".join) | st.text(min_size=1))
def test_any_text_can_be_read_and_a_command_repeats_itself(text):
    assert read(text).statement.text
    line = read_command(text, "/work")
    assert same_command(line, line) == repeats(line, line) == bool(line.acts)
