package workspace

import (
	"encoding/pem"
	"os"
	"slices"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
)

// operatorCerts returns the authorities that this process was told to trust.
// TLS through the gateway is end to end, so behind a company's proxy the sandbox needs them too.
func operatorCerts() (string, error) {
	var certs strings.Builder
	for _, file := range slices.Compact([]string{os.Getenv("SSL_CERT_FILE"), os.Getenv("NODE_EXTRA_CA_CERTS")}) {
		if file == "" {
			continue
		}
		rest, err := os.ReadFile(file)
		if err != nil {
			return "", contract.Failf(contract.CauseSettings, "SSL_CERT_FILE or NODE_EXTRA_CA_CERTS names a file that cannot be read: %w", err)
		}
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" { // A private key in the same file stays out.
				certs.Write(pem.EncodeToMemory(block))
			}
		}
	}
	return certs.String(), nil
}
