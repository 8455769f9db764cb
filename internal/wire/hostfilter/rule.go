// Package hostfilter decides which destinations a sandbox may reach. It does no
// I/O: the caller resolves names, and dials only the addresses that passed.
package hostfilter

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Rule is one entry of allow-hosts or allow-private. A name covers its
// subdomains. A name or an address covers ports 80 and 443 unless it has a port
// of its own; a range covers every port. The zero Rule covers nothing.
type Rule struct {
	host   string
	port   int
	prefix netip.Prefix
}

// ParseRule reads a host, host:port, address or CIDR range. It also takes a URL
// with no path, and a leading "*." or ".", which add nothing to a name.
func ParseRule(s string) (Rule, error) {
	rule, err := parseRule(strings.TrimSpace(strings.TrimPrefix(s, "\ufeff")))
	if err != nil {
		return Rule{}, fmt.Errorf("%.100q: %w", s, err)
	}
	return rule, nil
}

func parseRule(s string) (Rule, error) {
	if scheme, rest, ok := strings.Cut(s, "://"); ok {
		if !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https") {
			return Rule{}, errors.New("only http and https URLs have a known port: write host:port")
		}
		s = rest
	}
	s = strings.TrimSuffix(s, "/")
	before, after, hasSlash := strings.Cut(s, "/")
	switch {
	case s == "*":
		return Rule{}, errors.New("to allow every public host, set network to full")
	case strings.ContainsAny(s, ", \t\r\n"):
		return Rule{}, errors.New("write each host as an entry of its own")
	case strings.Contains(before, "@"):
		return Rule{}, errors.New("an entry takes no user name or password: write the host alone")
	case !hasSlash:
		return parseHostRule(s)
	case net.ParseIP(before) != nil && strings.Trim(after, "0123456789") == "":
		return parseRange(s)
	}
	return Rule{}, fmt.Errorf("an entry covers a whole host, not a path: write %.100q", before)
}

func parseRange(s string) (Rule, error) {
	prefix, err := netip.ParsePrefix(s)
	if err != nil || prefix.Addr().Is4In6() {
		return Rule{}, errors.New("it is not an address range: write one like 10.0.0.0/8 or fd00::/8")
	}
	return Rule{prefix: prefix.Masked()}, nil
}

func parseHostRule(s string) (rule Rule, err error) {
	if host, port, splitErr := net.SplitHostPort(s); splitErr == nil {
		if rule.port, err = parsePort(port); err != nil {
			return Rule{}, err
		}
		s = host
	} else if strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
		s = s[1 : len(s)-1]
	}
	if strings.HasPrefix(s, "*.") || strings.HasPrefix(s, ".") {
		_, s, _ = strings.Cut(s, ".")
	}
	if strings.Contains(s, "*") {
		return Rule{}, errors.New("a name covers its subdomains, and there is no other wildcard: write the parent domain or a CIDR range")
	}
	rule.host, err = normalise(s)
	return rule, err
}

// IsRange reports whether the rule is a CIDR range.
func (r Rule) IsRange() bool { return r.prefix.IsValid() }

// String is the rule's canonical spelling, which ParseRule reads back.
func (r Rule) String() string {
	switch {
	case r.IsRange():
		return r.prefix.String()
	case r.port != 0:
		return net.JoinHostPort(r.host, strconv.Itoa(r.port))
	}
	return r.host
}

// covers needs no case of its own for addresses: no name ends in a number, so none is an address's subdomain.
func (r Rule) covers(d Destination) bool {
	if r.IsRange() {
		addr, ok := d.Addr()
		return ok && r.prefix.Contains(addr)
	}
	portMatches := r.port == d.Port || r.port == 0 && isWebPort(d.Port)
	return portMatches && r.host != "" && (d.Host == r.host || strings.HasSuffix(d.Host, "."+r.host))
}
