"""One valid string for each format. Messages, examples and generated cases all start from these."""

FORMAT_EXAMPLES = {
    "date": "2031-04-09",
    **dict.fromkeys(("time", "iso-time"), "10:15:00Z"),
    **dict.fromkeys(("date-time", "iso-date-time"), "2031-04-09T10:15:00Z"),
    "duration": "PT4M30S",
    **dict.fromkeys(("email", "idn-email"), "name@example.com"),
    **dict.fromkeys(("hostname", "idn-hostname"), "example.com"),
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    **dict.fromkeys(
        ("uri", "iri", "url", "uri-reference", "iri-reference", "uri-template"), "https://example.com/"
    ),
    "uuid": "00000000-0000-4000-8000-000000000000",
    "json-pointer": "/a",
    "json-pointer-uri-fragment": "#/a",
    "relative-json-pointer": "0",
    "byte": "ZXhhbXBsZQ==",
}
