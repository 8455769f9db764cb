package fakegithub

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// The operations that tell what a branch's rules are.
const (
	GetBranchRules  Operation = "repos/get-branch-rules"
	GetRuleset      Operation = "repos/get-repo-ruleset"
	QueryProtection Operation = "graphql: Protection"
)

// Ruleset is a set of rules for some branches.
type Ruleset struct {
	Name string
	// Branches is a pattern as path.Match takes it. An empty one stands for every branch.
	Branches string
	// Evaluate is true for a ruleset that is only tried out. It refuses nothing, and is not among a branch's rules.
	Evaluate bool
	// Bypass lists the accounts that it never stops.
	Bypass []string
	// Rules are the types of its rules, such as "creation" or "pull_request".
	Rules []string
	// NamePattern, if set, adds a rule that a new branch's name must match this regular expression.
	NamePattern string
}

func (r *Repo) rulesets() []Ruleset {
	all := slices.Clone(r.settings.Rulesets)
	for _, branch := range r.settings.RequireSignatures {
		all = append(all, Ruleset{Name: "Signatures", Branches: branch, Rules: []string{"required_signatures"}})
	}
	return all
}

func (s Ruleset) appliesTo(branch string) bool {
	matches, _ := path.Match(s.Branches, branch) // A malformed pattern matches nothing.
	return !s.Evaluate && (s.Branches == "" || matches)
}

func getBranchRules(c *call) reply {
	var rules []object
	for i, set := range c.repo.rulesets() {
		if !set.appliesTo(c.PathValue("branch")) {
			continue
		}
		for _, kind := range set.Rules {
			rules = append(rules, object{"type": kind, "ruleset_id": i + 1})
		}
		if set.NamePattern != "" {
			parameters := object{"operator": "regex", "pattern": set.NamePattern, "negate": false}
			rules = append(rules, object{"type": "branch_name_pattern", "ruleset_id": i + 1, "parameters": parameters})
		}
	}
	return page(c, rules)
}

func getRuleset(c *call) reply {
	all, id := c.repo.rulesets(), int(c.id("ruleset_id"))
	if id < 1 || id > len(all) {
		return notFound()
	}
	bypass := "never"
	if hasName(all[id-1].Bypass, c.caller.login) {
		bypass = "always"
	}
	return ok(object{"id": id, "name": all[id-1].Name, "enforcement": "active", "current_user_can_bypass": bypass})
}

// answerProtection describes a branch's classic protection.
func (s *Server) answerProtection(caller grant, request graphQLRequest) reply {
	v := request.Variables
	r := s.repoNamed(v.Owner + "/" + v.Name)
	if r == nil || caller.on(r).Contents == None {
		return repoNotFound()
	}
	var rule object
	if slices.Contains(r.settings.Protected, strings.TrimPrefix(v.Ref, "refs/heads/")) {
		rule = object{"viewerCanPush": true, "requiredApprovingReviewCount": 1, "requiredStatusCheckContexts": []string{}, "allowsForcePushes": false}
	}
	return ok(object{"data": object{"viewer": object{"login": caller.login}, "repository": object{"ref": object{"refUpdateRule": rule}}}})
}

// violation returns GitHub's words for the first rule that an update of a branch breaks, or "".
func (r *Repo) violation(u refUpdate, caller grant) string {
	branch, isBranch := strings.CutPrefix(u.ref, "refs/heads/")
	var message string
	for _, set := range r.rulesets() {
		if !isBranch || !set.appliesTo(branch) || hasName(set.Bypass, caller.login) {
			continue
		}
		if u.old == noCommit && !regexp.MustCompile(set.NamePattern).MatchString(branch) {
			return "Branch name must match a given regex pattern: " + set.NamePattern
		}
		for _, kind := range set.Rules {
			message = cmp.Or(message, r.breaks(u, kind))
		}
	}
	return message
}

// breaks returns GitHub's words if an update breaks a rule of that type, or "".
func (r *Repo) breaks(u refUpdate, kind string) string {
	creates := u.old == noCommit
	moves := !creates && u.new != noCommit
	switch {
	case kind == "creation" && creates:
		return "Cannot create ref due to creations being restricted."
	case kind == "update" && moves:
		return "Cannot update this protected ref."
	case kind == "pull_request" && moves:
		return "Changes must be made through a pull request."
	case kind == "required_signatures" && r.addsUnsigned(u):
		return "Commits must have verified signatures."
	case kind == "required_linear_history" && moves && r.git.run("rev-list", "--merges", u.old+".."+u.new) != "":
		return "This branch must not contain merge commits."
	case kind == "non_fast_forward" && moves && r.git.run("rev-list", u.new+".."+u.old) != "":
		return "Cannot force-push to this branch"
	}
	return ""
}
