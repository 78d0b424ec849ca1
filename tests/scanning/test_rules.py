"""What is a hit, how much of the text it covers, and what is none."""

import base64
import uuid

import pytest

from ledger.scanning.providers import PROVIDER_RULES
from tests.scanning.samples import HEX, SCANNER, TOKEN, TOKENS, cleaned, nested, noise, rules, unnested

RANDOM = noise(32)
PASSWORD = "Tr0ub4" + "dor&3!"
UUID = str(uuid.UUID(noise(32, HEX)))

PLACED = [
    ("assigned-secret", "export MISTRAL_API_KEY=§\nls", RANDOM),
    ("assigned-secret", "WANDB_API_KEY='§'", noise(40, HEX)),
    ("assigned-secret", "EXA_API_KEY=§", UUID),
    ("assigned-secret", "aws_secret_access_key = §", "/" + noise(19) + "+" + noise(19, seed=1)),
    ("assigned-secret", '{"clientSecret":"§","n":1}', RANDOM),
    ("assigned-secret", '{"api_key":\n  "§"}', RANDOM),
    ("assigned-secret", 'os.environ["COHERE_KEY"] = "§"', RANDOM),
    ("assigned-secret", '{"key": "DEEPINFRA_API_KEY", "value": "§"}', RANDOM),
    ("assigned-secret", "- name: SERVICE_TOKEN\n  value: §", RANDOM),
    ("assigned-secret", 'found a secret: INTERNAL_SERVICE_API_KEY="§"', RANDOM),
    ("assigned-secret", "serve --api-key § --port 80", RANDOM),
    ("assigned-secret", "API_KEY\x1b[m\x1b[K=§", RANDOM),
    ("assigned-secret", "AccountName=a;AccountKey=§;Suffix=b", noise(86) + "=="),
    ("password", '{"password": "§"}', PASSWORD),
    ("password", "password = '§'", "correct-horse" + "-battery-staple"),
    ("password", "PGPASSWORD=§ psql", "s3cr3t" + "-grüß"),
    ("password", "DB_PASS=§", PASSWORD),
    ("password", "Server=db;Pwd=§;Encrypt=yes", noise(12)),
    ("password", "curl -s -u bob:§ localhost", PASSWORD),
    ("url-password", "postgres://app:§@db:5432/main", "p@ss" + "%2Fw0rd"),
    ("url-password", "redis://:§@cache", "hunter" + "two"),
    ("url-token", "https://§@git.invalid/repo", noise(40, HEX)),
    ("url-token", "https://api.invalid/v1?q=1&key=§&page=2", RANDOM),
    ("url-token", "https://s3.invalid/a?X-Amz-Signature=§", noise(64, HEX)),
    ("url-token", "https://blob.invalid/a?sv=1&sig=§", noise(20) + "%2B" + noise(22) + "%3D"),
    ("authorization-header", "-H 'Authorization: Bearer §'", RANDOM),
    ("authorization-header", '{"authorization": "Basic §"}', base64.b64encode(b"bob:open sesame").decode()),
    ("authorization-header", "[(b'authorization', b'token §')]", noise(40, HEX)),
    ("authorization-header", '{"Authorization": ["Bearer §"]}', "plain-words" + "-but-real"),
    ("api-key-header", '{"x-api-key": "§"}', UUID),
    ("api-key-header", "X-Goog-Api-Key: §\r\nHost: a", RANDOM),
    ("cookie-header", "Cookie: §\nHost: a", f'theme=dark; sid="{RANDOM}"; lang=en'),
    ("cookie-header", '{"set-cookie": "§"}', f"session={UUID}; Path=/; HttpOnly"),
    ("home-path", "cd /home/§/project", "alice"),
    ("home-path", "ls\n/Users/§\n", "jürgen.m"),
    ("home-path", "file:///home/§/a.txt", "alice"),
    ("home-path", "gcc -I/home/§/include", "alice"),
    ("home-path", "C:\\Users\\§\\Desktop", "Alice Smith"),
    ("home-path", "/mnt/c/Users/§/src", "alice"),
    ("home-path", "projects/-Users-§-src-app/1.jsonl", "alice"),
]

HARMLESS = [
    f'{{"digest": "sha256:{noise(64, HEX)}", "salt": "{noise(22)}==", "key": "ed25519:{noise(64, HEX)}"}}',
    f'{{"signing_key": "ed25519:{noise(64, HEX)}", "keyid": "{noise(64, HEX)}", "sig": "{noise(86)}=="}}',
    f'{{"cache_key": "{RANDOM}", "public_key": "{noise(43)}=", "task_key": "{noise(64, HEX)}"}}',
    f'{{"id": "{UUID}", "token": "{UUID}", "next_page_token": "{RANDOM}"}}',
    '{"max_tokens": 4096, "token": 12345678901234567890, "password": null}',
    '{"required": ["password", "phone_number_2"], "FAIL_TO_PASS": ["tests/test_a.py::test_1"]}',
    "/etc/passwd:root:x:0:0:root:/root:/bin/bash",
    '["password:",12345678,true]',
    "OPENAI_API_KEY=sk-" + "x" * 48,
    "OPENAI_API_KEY=your-openai-api-key-here",
    "AK" + "IAIOSFODNN7EXAMPLE",
    "API_KEY=${OPENAI_API_KEY} TOKEN=$GITHUB_ACCESS_TOKEN password=<your-password-1>",
    "api_key = settings.providers.openai_api_key; token = tokenizer.convert_ids_to_tokens(ids)",
    "password = getpass.getpass(prompt2)",
    "Authorization: Bearer $TOKEN, Authorization: Bearer YOUR_ACCESS_TOKEN",
    "postgres://user:password@localhost https://host.invalid:8443?to=a@b.invalid ssh://git@host.invalid",
    "Cookie: theme=dark; language=english",
    f"task-{RANDOM} sk-learn-compatible-estimator-interface",
    "/home/user/a /home/runner/work /Users/Shared /home/$USER https://site.invalid/home/news",
    "dir C:\\Users\nfile",
    noise(200) + TOKENS["google-key"] + noise(100),
]


def test_every_provider_rule_has_a_sample() -> None:
    assert {rule.name for rule in PROVIDER_RULES} == set(TOKENS)


@pytest.mark.parametrize("rule", TOKENS)
def test_a_token_is_replaced_whole(rule: str) -> None:
    for before in ("", "use ", "a\n", "a\t", "é", "\x1b[0m", "API_KEY=", "Authorization: Bearer "):
        for depth in range(3):
            text = nested(f"{before}{TOKENS[rule]} now", depth)
            assert rules(text) == [rule]
            assert unnested(cleaned(text), depth) == f"{before}[REDACTED:{rule}] now"


@pytest.mark.parametrize(("rule", "place", "value"), PLACED, ids=[place for _, place, _ in PLACED])
def test_a_value_is_known_by_its_place(rule: str, place: str, value: str) -> None:
    fingerprints = set()
    for depth in range(4):
        text = nested(place.replace("§", value), depth)
        assert unnested(cleaned(text), depth) == place.replace("§", f"[REDACTED:{rule}]")
        fingerprints.add(SCANNER.scan(text.encode())[0].fingerprint)
    assert len(fingerprints) == 1


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_harmless_text_is_no_hit(text: str) -> None:
    assert [rules(nested(text, depth)) for depth in (1, 2)] == [[], []]


def test_generated_values_are_not_taken_for_words() -> None:
    values = [noise(length, seed=seed) for length in (24, 32, 40) for seed in range(300)]
    assert len(rules("\n".join(f"SERVICE_API_KEY={value}" for value in values))) == len(values)


def test_a_token_in_a_percent_encoded_url() -> None:
    url = "https://a.invalid/?next=%2Fhome%2F{}%2Fa&h=Bearer%20{}"
    marks = "[REDACTED:home-path]", "[REDACTED:huggingface-token]"
    assert cleaned(url.format("alice", TOKENS["huggingface-token"])) == url.format(*marks)


def test_a_redacted_user_is_no_password() -> None:
    assert cleaned(f"https://{TOKEN}@git.invalid") == "https://[REDACTED:github-token]@git.invalid"
