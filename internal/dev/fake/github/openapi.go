package fakegithub

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// descriptionFile is where runner/setup.sh puts the description, in the checkout.
const descriptionFile = ".cache/github-openapi.json"

// operations is loaded once, since that costs more than most tests do.
var operations = sync.OnceValues(loadOperations)

func findOperation(id Operation) (*routers.Route, error) {
	all, err := operations()
	if err != nil {
		return nil, err
	}
	if all[id] == nil {
		return nil, fmt.Errorf("%s has no operation %q; see trim-openapi.mjs", descriptionFile, id)
	}
	return all[id], nil
}

func loadOperations() (map[Operation]*routers.Route, error) {
	file, err := findDescription()
	if err != nil {
		return nil, err
	}
	doc, err := openapi3.NewLoader().LoadFromFile(file)
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", file, err)
	}
	all := map[Operation]*routers.Route{}
	for path, item := range doc.Paths.Map() {
		for method, op := range item.Operations() {
			all[Operation(op.OperationID)] = &routers.Route{Spec: doc, Path: path, PathItem: item, Method: method, Operation: op}
		}
	}
	return all, nil
}

// findDescription looks in the working directory and each one above it.
func findDescription() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("looking for %s: %w", descriptionFile, err)
	}
	for {
		file := filepath.Join(dir, descriptionFile)
		if _, err := os.Stat(file); err == nil {
			return file, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("the checkout has no " + descriptionFile + "; run `make setup` to fetch GitHub's API description")
		}
		dir = filepath.Dir(dir)
	}
}

// validate checks a request against its operation, and leaves its body readable.
func validate(r *http.Request, op *routers.Route) error {
	for name := range r.URL.Query() {
		if op.Operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("there is no query parameter %q", name)
		}
	}
	params := map[string]string{}
	for segment := range strings.SplitSeq(op.Path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			params[name] = r.PathValue(name)
		}
	}
	return openapi3filter.ValidateRequest(r.Context(), &openapi3filter.RequestValidationInput{
		Request: r, PathParams: params, Route: op,
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	})
}
