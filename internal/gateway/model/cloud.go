package model

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/providers"
)

// host is who serves a provider's models to an account: the provider itself, or a cloud.
type host struct {
	title   string
	dialect dialect // nil if the host does not serve the provider's models
	// address is the one to use without `model-url`.
	address string
	// prefix follows the address in each request's path.
	prefix string
}

func hostOf(provider providers.Provider, account providers.Account) host {
	cloud, _ := providers.FindCloud(account.Cloud)
	h := host{title: cloud.Title}
	switch account.Cloud {
	case contract.Direct:
		h = host{title: provider.Title, dialect: dialectOf(provider.Name), address: provider.URL}
	case contract.Bedrock:
		h.address = "https://bedrock-mantle." + account.Region + ".api.aws"
		if provider.Name == contract.Anthropic {
			h.dialect, h.prefix = anthropic{}, "/anthropic"
		}
	case contract.Vertex:
		h.address = vertexAddress(account.Region)
		projectPath := "/projects/" + account.Project + "/locations/" + account.Region
		switch provider.Name {
		case contract.Anthropic:
			h.dialect = vertexClaude{projectPath: projectPath}
		case contract.Gemini:
			h.dialect = vertexGemini{projectPath: projectPath}
		}
	case contract.Azure:
		h.address = account.Endpoint
		switch provider.Name {
		case contract.Anthropic:
			h.dialect, h.prefix = anthropic{}, "/anthropic"
		case contract.OpenAI:
			h.dialect, h.prefix = azureOpenAI{}, "/openai"
		}
	}
	return h
}

func vertexAddress(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	default:
		return "https://" + location + "-aiplatform.googleapis.com"
	}
}

// isRegional reports whether a cloud keeps a request within one region, for which Claude costs more.
func isRegional(account providers.Account, model string) bool {
	switch account.Cloud {
	case contract.Bedrock:
		return !strings.HasPrefix(model, "global.")
	case contract.Vertex:
		return account.Region != "global"
	default:
		return false
	}
}

// vertexCounter is the name that stands in for a model's when Claude's tokens are counted.
const vertexCounter = "count-tokens"

var (
	vertexClaudePath = regexp.MustCompile(
		`^/v1/projects/[\w-]+/locations/[\w-]+/publishers/anthropic/models/([A-Za-z0-9][A-Za-z0-9._@-]*):(rawPredict|streamRawPredict)$`)
	vertexGeminiPath = regexp.MustCompile(`^/(v1|v1beta1)/publishers/google(/models/.*)$`)
)

// vertexClaude is the Messages API on Vertex AI, where the path names the model.
type vertexClaude struct {
	anthropic
	// projectPath names the account's project and location. It replaces those that the agent names.
	projectPath string
}

func (v vertexClaude) endpoint(path string, _ url.Values) (endpoint, bool) {
	match := vertexClaudePath.FindStringSubmatch(path)
	if match == nil {
		return endpoint{}, false
	}
	model, method := match[1], match[2]
	e := endpoint{path: "/v1" + v.projectPath + "/publishers/anthropic/models/" + model + ":" + method}
	if model == vertexCounter {
		e.free = true
	} else {
		e.model = model
	}
	return e, true
}

// vertexGemini is the Gemini API on Vertex AI.
type vertexGemini struct {
	gemini
	// projectPath names the account's project and location, which the agent leaves out.
	projectPath string
}

func (v vertexGemini) endpoint(path string, query url.Values) (endpoint, bool) {
	match := vertexGeminiPath.FindStringSubmatch(path)
	if match == nil {
		return endpoint{}, false
	}
	version, call := match[1], match[2]
	e, known := v.gemini.endpoint("/v1"+call, query)
	e.path = "/" + version + v.projectPath + "/publishers/google" + call
	return e, known
}

// azureOpenAI is the Responses API on Azure.
type azureOpenAI struct{ openAI }

func (azureOpenAI) authorise(header http.Header, credential providers.Credential) {
	if credential.Source.OAuth {
		setBearer(header, credential.Key)
	} else {
		header.Set("Api-Key", credential.Key.Reveal())
	}
}
