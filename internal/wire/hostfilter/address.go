package hostfilter

import "net/netip"

// addressKind completes the sentence "its address is ...".
type addressKind string

const (
	public      addressKind = "public"
	private     addressKind = "private"
	loopback    addressKind = "loopback"
	linkLocal   addressKind = "link-local"
	shared      addressKind = "carrier-grade NAT"
	multicast   addressKind = "multicast"
	unspecified addressKind = "unspecified"
	metadata    addressKind = "a cloud metadata service"
	reserved    addressKind = "reserved"
)

var (
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
	globalIPv6 = netip.MustParsePrefix("2000::/3")

	// specialRanges are those that netip has no name for.
	specialRanges = []struct {
		prefix netip.Prefix
		kind   addressKind
	}{
		{netip.MustParsePrefix("169.254.169.254/32"), metadata},
		{netip.MustParsePrefix("fd00:ec2::254/128"), metadata},
		{netip.MustParsePrefix("168.63.129.16/32"), metadata}, // Azure's, in public address space
		{netip.MustParsePrefix("100.64.0.0/10"), shared},
		{netip.MustParsePrefix("0.0.0.0/8"), reserved},
		{netip.MustParsePrefix("192.0.0.0/24"), reserved},
		{netip.MustParsePrefix("198.18.0.0/15"), reserved},
		{netip.MustParsePrefix("240.0.0.0/4"), reserved},
		{netip.MustParsePrefix("2001::/32"), reserved}, // Teredo, a tunnel to any IPv4 address
	}
)

// classify takes an address that is not IPv4-mapped and has no zone.
func classify(addr netip.Addr) addressKind {
	bytes := addr.As16()
	switch {
	case nat64.Contains(addr):
		return classify(netip.AddrFrom4([4]byte(bytes[12:])))
	case sixToFour.Contains(addr):
		return classify(netip.AddrFrom4([4]byte(bytes[2:6])))
	case addr.IsUnspecified():
		return unspecified
	}
	for _, r := range specialRanges {
		if r.prefix.Contains(addr) {
			return r.kind
		}
	}
	switch {
	case addr.IsLoopback():
		return loopback
	case addr.IsPrivate():
		return private
	case addr.IsLinkLocalUnicast():
		return linkLocal
	case addr.IsMulticast():
		return multicast
	case addr.Is4(), globalIPv6.Contains(addr):
		return public
	}
	return reserved
}
