package hostfilter

import (
	"net/netip"
	"regexp"
	"strings"
	"testing"
)

var spellings = map[string]string{
	"example.com":                 "example.com",
	"\ufeff  Example.COM. \r":     "example.com",
	"https://Example.com/":        "example.com",
	"HTTP://example.com:8080":     "example.com:8080",
	"*.example.com":               "example.com",
	".example.com:22":             "example.com:22",
	"Bücher.example":              "xn--bcher-kva.example",
	"ｅxample。com":                 "example.com",
	"r3---sn_a.example":           "r3---sn_a.example",
	"postgres:5432":               "postgres:5432",
	"203.0.113.7":                 "203.0.113.7",
	"２０３.0.113.7.":                "203.0.113.7",
	"::ffff:203.0.113.7":          "203.0.113.7",
	"[2001:DB8:0::1]":             "2001:db8::1",
	"https://[2001:db8::1]:8443/": "[2001:db8::1]:8443",
	"10.1.2.3/8":                  "10.0.0.0/8",
	"fd00::/8":                    "fd00::/8",
}

func TestParseRule(t *testing.T) {
	t.Parallel()
	for input, want := range spellings {
		if rule, err := ParseRule(input); err != nil || rule.String() != want {
			t.Errorf("ParseRule(%q) = %q, %v; want %q", input, rule, err, want)
		}
	}
}

func TestParseRuleNamesTheCure(t *testing.T) {
	t.Parallel()
	for input, want := range map[string]string{
		"":                              "like example.com",
		"*":                             "set network to full",
		"a.example, b.example":          "an entry of its own",
		"https://example.com/a/b":       `write "example.com"`,
		"https://me:pw@example.com":     "write the host alone",
		"ssh://example.com":             "write host:port",
		"api.*.example.com":             "parent domain",
		"example.com:0":                 "1 to 65535",
		"example.com:65536":             "1 to 65535",
		"example.com:https":             "1 to 65535",
		"example..com":                  "not a host name",
		"example.com?x":                 "not a host name",
		"10.0.0.0/33":                   "like 10.0.0.0/8",
		"2130706433":                    "four decimal numbers",
		"127.1":                         "four decimal numbers",
		"0177.0.0.1":                    "four decimal numbers",
		"0x7f000001":                    "four decimal numbers",
		"a.203.0.113.7":                 "four decimal numbers",
		"fe80::1%eth0":                  "interface",
		strings.Repeat("a.", 127) + "a": "at most 253",
	} {
		if _, err := ParseRule(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseRule(%q) = %v, want an error with %q", input, err, want)
		}
	}
}

func FuzzParseRule(f *testing.F) {
	for input := range spellings {
		f.Add(input)
	}
	harmless := regexp.MustCompile(`^[a-z0-9._:/\[\]-]+$`)
	f.Fuzz(func(t *testing.T, input string) {
		rule, err := ParseRule(input)
		if err != nil {
			return
		}
		if again, err := ParseRule(rule.String()); err != nil || again != rule || !harmless.MatchString(rule.String()) {
			t.Errorf("%q is %q, which reads back as %q, %v", input, rule, again, err)
		}
	})
}

// Whatever a client asks for, a refusal's advice works, and nothing else gets past the list.
func FuzzDestination(f *testing.F) {
	for _, host := range []string{"example.com", "a.EXAMPLE.com.", "badexample.com", "::ffff:10.0.0.1", "2001:db8::1", "ß.example"} {
		f.Add(host, "443")
		f.Add(host, "22")
	}
	f.Fuzz(func(t *testing.T, host, port string) {
		d, err := ParseDestination(host, port)
		if err != nil {
			return
		}
		listed := strings.HasSuffix("."+d.Host, ".example.com") && (d.Port == 80 || d.Port == 443)
		if got := (Policy{Allow: rules(t, "example.com")}).CheckHost(d); got.Allow != listed {
			t.Errorf("%s: %+v", d, got)
		}
		advised := Policy{Private: rules(t, d.String())}
		if !advised.CheckHost(d).Allow || !advised.CheckAddr(d, netip.IPv6Loopback()).Allow {
			t.Errorf("the entry %s does not allow %+v", d, d)
		}
	})
}
