package workflow

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/glovebox/glovebox/internal/repo/toolchain/shell"
)

const (
	unknown           = shell.Unknown
	maxExpressionSize = 2000
	maxValueSize      = 64 << 10
)

var (
	placeholder = regexp.MustCompile(`(?s)\$\{\{(.*?)\}\}`)
	// operand is a string, or a name such as matrix.node-version with the bracket that would make it a function.
	operand = regexp.MustCompile(`'(?:[^']|'')*'|[\w][\w.*-]*\(?`)
	// secret is a use of a secret or of the workflow's token.
	secret = regexp.MustCompile(`(?is)\$\{\{[^}]*(\bsecrets\b|github\.token)`)
)

// values are what expressions can refer to, by names in lower case such as matrix.os.
type values map[string]string

// with returns a copy that also has more, under a context such as "env".
func (v values) with(context string, more map[string]string) values {
	if len(more) == 0 {
		return v
	}
	joined := maps.Clone(v)
	for name, value := range more {
		joined[context+"."+strings.ToLower(name)] = value
	}
	return joined
}

// expand replaces the expressions in text. One that cannot be worked out becomes shell.Unknown.
func (v values) expand(text string) string {
	if !strings.Contains(text, "${{") {
		return text
	}
	size := len(text)
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		value := v.evaluate(match[len("${{") : len(match)-len("}}")])
		if size += len(value); size > maxValueSize {
			return unknown
		}
		return value
	})
}

func (v values) expandAll(texts map[string]string) map[string]string {
	expanded := map[string]string{}
	for name, text := range texts {
		expanded[name] = v.expand(text)
	}
	return expanded
}

// expandInputs is expandAll for a `with`. It puts the names in lower case, since their case makes no difference to GitHub.
func (v values) expandInputs(with map[string]string) map[string]string {
	expanded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(with)) {
		expanded[keyword(name)] = v.expand(with[name])
	}
	return expanded
}

// rulesOut reports whether an `if` is known to be false.
func (v values) rulesOut(condition string) bool {
	return condition != "" && isFalse(v.evaluate(placeholder.ReplaceAllString(condition, "$1")))
}

func isFalse(value string) bool {
	return value == "" || strings.EqualFold(value, "false") || value == "0"
}

// evaluate works out an expression. Once its operands are written as Go's strings, its grammar is Go's.
func (v values) evaluate(expression string) string {
	if len(expression) > maxExpressionSize {
		return unknown
	}
	source := operand.ReplaceAllStringFunc(strings.Join(strings.Fields(expression), " "), func(text string) string {
		switch {
		case strings.HasPrefix(text, "'"):
			return strconv.Quote(strings.ReplaceAll(text[1:len(text)-1], "''", "'"))
		case strings.HasSuffix(text, "("):
			return strings.ToLower(text)
		}
		return strconv.Quote(v.lookUp(strings.ToLower(text)))
	})
	tree, err := parser.ParseExpr(source)
	if err != nil {
		return unknown
	}
	return valueOf(tree)
}

func (v values) lookUp(name string) string {
	value, found := v[name]
	switch {
	case found:
		return value
	case name == "true" || name == "false" || name[0] >= '0' && name[0] <= '9':
		return name
	case name == "null":
		return ""
	case strings.HasPrefix(name, "inputs."), strings.HasPrefix(name, "matrix.") && v["matrix"] != unknown:
		return ""
	}
	return unknown
}

func valueOf(node ast.Expr) string {
	switch node := node.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(node.Value) // Every operand was quoted.
		return text
	case *ast.ParenExpr:
		return valueOf(node.X)
	case *ast.UnaryExpr:
		if value := valueOf(node.X); node.Op == token.NOT && !strings.Contains(value, unknown) {
			return strconv.FormatBool(isFalse(value))
		}
	case *ast.BinaryExpr:
		return operate(node.Op, valueOf(node.X), valueOf(node.Y))
	case *ast.CallExpr:
		if function, isName := node.Fun.(*ast.Ident); isName {
			var args []string
			for _, arg := range node.Args {
				args = append(args, strings.ToLower(valueOf(arg)))
			}
			return call(function.Name, args)
		}
	}
	return unknown
}

func operate(operator token.Token, left, right string) string {
	switch {
	case operator == token.LAND && isFalse(left), operator == token.LOR && !isFalse(left):
		return left
	case operator == token.LAND && isFalse(right):
		return right
	case strings.Contains(left+right, unknown):
		return unknown
	case operator == token.LAND || operator == token.LOR:
		return right
	case operator == token.EQL || operator == token.NEQ:
		return strconv.FormatBool(strings.EqualFold(left, right) == (operator == token.EQL))
	}
	return unknown
}

func call(function string, args []string) string {
	tests := map[string]func(string, string) bool{"contains": strings.Contains, "startswith": strings.HasPrefix, "endswith": strings.HasSuffix}
	switch {
	case function == "success" || function == "always":
		return "true"
	case function == "failure" || function == "cancelled":
		return "false"
	case tests[function] != nil && len(args) == 2 && !strings.Contains(args[0]+args[1], unknown):
		return strconv.FormatBool(tests[function](args[0], args[1]))
	}
	return unknown
}
