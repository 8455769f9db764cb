package hostfilter

import (
	"net"
	"net/netip"
	"strings"
	"testing"
)

func rules(t *testing.T, entries ...string) (parsed []Rule) {
	t.Helper()
	for _, entry := range entries {
		rule, err := ParseRule(entry)
		if err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, rule)
	}
	return parsed
}

func destination(t *testing.T, hostPort string) Destination {
	t.Helper()
	host, port, _ := net.SplitHostPort(hostPort)
	d, err := ParseDestination(host, port)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestPolicy(t *testing.T) {
	t.Parallel()
	list := Policy{
		Allow:   rules(t, "example.com", "git.example.org:22", "203.0.113.7"),
		Private: rules(t, "db.corp:5432", "192.168.0.5", "10.1.0.0/16"),
	}
	full := Policy{AllowAll: true}
	const publicAddr = "203.0.113.9"
	for _, c := range []struct {
		policy              Policy
		target, addr, needs string
	}{
		{Policy{}, "example.com:443", publicAddr, AllowHosts},
		{Policy{Allow: []Rule{{}}}, "example.com:443", publicAddr, AllowHosts},
		{list, "example.com:443", publicAddr, ""},
		{list, "A.B.Example.com.:80", publicAddr, ""},
		{list, "example.com:22", publicAddr, AllowHosts},
		{list, "badexample.com:443", publicAddr, AllowHosts},
		{list, "example.com.bad.test:443", publicAddr, AllowHosts},
		{list, "git.example.org:22", publicAddr, ""},
		{list, "git.example.org:443", publicAddr, AllowHosts},
		{list, "example.org:22", publicAddr, AllowHosts},
		{list, "[::ffff:203.0.113.7]:443", "203.0.113.7", ""},
		{list, "203.0.113.9:443", publicAddr, AllowHosts},
		{list, "example.com:443", "10.2.0.1", AllowPrivate},
		{list, "example.com:443", "10.1.0.1", ""},
		{list, "example.com:443", "::ffff:10.1.0.1", ""},
		{list, "example.com:443", "192.168.0.5", ""},
		{list, "git.example.org:22", "192.168.0.5", AllowPrivate},
		{list, "db.corp:5432", "10.9.9.9", ""},
		{list, "db.corp:443", "10.9.9.9", AllowHosts},
		{list, "192.168.0.5:80", "192.168.0.5", ""},
		{list, "192.168.0.6:80", "192.168.0.6", AllowPrivate},
		{list, "10.1.0.1:80", "10.1.0.1", AllowHosts},
		{list, "other.test:80", "10.1.0.1", AllowHosts},
		{full, "other.test:22", publicAddr, ""},
		{full, "other.test:22", "127.0.0.1", AllowPrivate},
	} {
		d := destination(t, c.target)
		got := c.policy.CheckHost(d)
		if got.Allow {
			got = c.policy.CheckAddr(d, netip.MustParseAddr(c.addr))
		}
		if got.Allow != (c.needs == "") || got.Setting != c.needs || got.Reason == "" {
			t.Errorf("%s at %s: %+v, want it to need %q", c.target, c.addr, got, c.needs)
		}
	}
}

func TestAddressKinds(t *testing.T) {
	t.Parallel()
	for kind, addrs := range map[addressKind]string{
		public:      "203.0.113.1 192.0.2.1 198.51.100.1 172.32.0.1 100.128.0.1 2001:db8::1 64:ff9b::203.0.113.1 2002:cb00:7101::1",
		private:     "10.0.0.1 172.31.255.255 192.168.1.1 fd12::1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:c0a8:101::1",
		loopback:    "127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 2002:7f00:1::",
		linkLocal:   "169.254.170.2 fe80::1 fe80::1%eth0",
		shared:      "100.64.0.1 100.100.100.200",
		multicast:   "224.0.0.1 ff02::1",
		unspecified: "0.0.0.0 ::",
		metadata:    "169.254.169.254 168.63.129.16 fd00:ec2::254 64:ff9b::169.254.169.254",
		reserved:    "0.1.2.3 192.0.0.192 198.19.0.1 255.255.255.255 ::127.0.0.1 fec0::1 64:ff9b:1::1 2001::1",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			got := Policy{}.CheckAddr(Destination{"example.com", 443}, netip.MustParseAddr(addr))
			if got.Allow != (kind == public) || got.Reason != "its address is "+string(kind) {
				t.Errorf("%s: %+v, want %s", addr, got, kind)
			}
		}
	}
}

func TestUnresolvedNames(t *testing.T) {
	t.Parallel()
	policy := Policy{AllowAll: true, Private: rules(t, "mirror.internal")}
	for host, needs := range map[string]string{
		"example.com": "", "mirror.internal": "",
		"other.internal": AllowPrivate, "intranet": AllowPrivate, "a.localhost": AllowPrivate,
	} {
		if got := policy.CheckUnresolved(Destination{host, 80}); got.Allow != (needs == "") || got.Setting != needs {
			t.Errorf("%s: %+v, want it to need %q", host, got, needs)
		}
	}
}
