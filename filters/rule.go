package filters

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"firehose/filters/text"
)

// ParseRule compiles one rule. The error is an *Error.
func ParseRule(rule string, foldAccents bool, opts Options) (Filter, error) {
	c, err := compileRule(rule, accentsFor(foldAccents), opts)
	if err != nil {
		return nil, err
	}
	return compiled{c}, nil
}

// ruleParser reads this grammar, by recursive descent:
//
//	alternatives = conjunction { "OR" conjunction }
//	conjunction  = clause { clause }
//	clause       = [ "-" ] ( "(" alternatives ")" | quoted [ "~" number ] | name ":" value | word )
type ruleParser struct {
	rule    string
	accents text.Accents
	opts    Options
	// at is the offset of the next byte to read, and depth the number of open groups.
	at, depth int
}

func compileRule(rule string, accents text.Accents, opts Options) (condition, error) {
	if err := checkLimit("rule", utf8.RuneCountInString(rule), opts.Limits.RuleLength, "characters"); err != nil {
		return nil, err
	}
	p := &ruleParser{rule: rule, accents: accents, opts: opts}
	c, err := p.alternatives()
	if err == nil && p.at < len(rule) {
		return nil, p.errorAt(p.at, strayParenthesis)
	}
	return c, err
}

const strayParenthesis = "this ) closes no group: remove it, or put it in quotes"

func (p *ruleParser) errorAt(offset int, format string, args ...any) *Error {
	position := utf8.RuneCountInString(p.rule[:offset]) + 1
	return &Error{
		Param: "rule", Position: position,
		Message: fmt.Sprintf("rule: at position %d, %s", position, fmt.Sprintf(format, args...)),
	}
}

func (p *ruleParser) rest() string { return p.rule[p.at:] }

func (p *ruleParser) skipSpace() {
	p.at = len(p.rule) - len(strings.TrimLeftFunc(p.rest(), unicode.IsSpace))
}

func (p *ruleParser) take(prefix string) bool {
	found := strings.HasPrefix(p.rest(), prefix)
	if found {
		p.at += len(prefix)
	}
	return found
}

// peekWord returns the text up to the next space, parenthesis or quote.
func (p *ruleParser) peekWord() string {
	end := strings.IndexFunc(p.rest(), func(r rune) bool { return unicode.IsSpace(r) || r == '(' || r == ')' || r == '"' })
	if end < 0 {
		return p.rest()
	}
	return p.rest()[:end]
}

func (p *ruleParser) word() string {
	word := p.peekWord()
	p.at += len(word)
	return word
}

func (p *ruleParser) alternatives() (condition, error) {
	var alternatives anyOf
	for lastOr := -1; ; p.at += len("OR") {
		p.skipSpace()
		start := p.at
		clauses, err := p.conjunction()
		switch {
		case err != nil:
			return nil, err
		case len(clauses) == 0:
			return nil, p.missingClause(lastOr)
		case p.depth == 0 && !p.opts.Unanchored && !anchored(clauses):
			return nil, p.errorAt(start, "%s could match nearly every status: give each alternative a positive word, "+
				"person, link or geo term, or use a token with the firehose scope", quote(strings.TrimSpace(p.rule[start:p.at])))
		}
		alternatives = append(alternatives, group(clauses))
		if p.peekWord() != "OR" {
			return group(alternatives), nil
		}
		lastOr = p.at
	}
}

// missingClause names the reason why nothing stands where a clause must.
func (p *ruleParser) missingClause(lastOr int) error {
	switch {
	case lastOr >= 0:
		return p.errorAt(lastOr, "OR has nothing after it: add a term, or remove it")
	case p.peekWord() == "OR":
		return p.errorAt(p.at, "OR has nothing before it: add a term, or remove it")
	case p.depth > 0:
		return p.errorAt(strings.LastIndexByte(p.rule[:p.at], '('), "the group is empty: put a term between ( and )")
	case p.at < len(p.rule):
		return p.errorAt(p.at, strayParenthesis)
	}
	return p.errorAt(0, "the rule is empty: give at least one term")
}

func (p *ruleParser) conjunction() (allOf, error) {
	var clauses allOf
	for ; p.at < len(p.rule) && p.rule[p.at] != ')' && p.peekWord() != "OR"; p.skipSpace() {
		c, err := p.clause()
		if err != nil {
			return nil, err
		}
		clauses = append(clauses, c)
	}
	return clauses, nil
}

func (p *ruleParser) clause() (condition, error) {
	start := p.at
	if !p.take("-") {
		return p.positiveClause()
	}
	word := p.peekWord()
	opens := strings.HasPrefix(p.rest(), "(") || strings.HasPrefix(p.rest(), `"`)
	if word == "" && !opens || word == "OR" || strings.HasPrefix(word, "-") {
		return nil, p.errorAt(start, "this - negates nothing: put it directly before a term or a group")
	}
	c, err := p.positiveClause()
	if err != nil {
		return nil, err
	}
	return negate(c), nil
}

func (p *ruleParser) positiveClause() (condition, error) {
	start := p.at
	switch {
	case p.take("("):
		return p.parenthesized(start)
	case p.rule[p.at] == '"':
		return p.quotedPhrase()
	case p.peekWord() == "AND":
		return nil, p.errorAt(start, `AND is not an operator: a space already means and; write "and" to search for the word`)
	}
	if name := operatorName(p.peekWord()); name != "" {
		return p.operator(name)
	}
	t, err := newTerm(p.word(), 0, p.accents)
	return t, p.blame(start, err)
}

// blame gives err, if there is one, a position.
func (p *ruleParser) blame(offset int, err error) error {
	if err == nil {
		return nil
	}
	return p.errorAt(offset, "%v", err)
}

func (p *ruleParser) parenthesized(open int) (condition, error) {
	if p.depth++; p.opts.Limits.Nesting > 0 && p.depth > p.opts.Limits.Nesting {
		err := p.errorAt(open, "groups are nested past the limit of %d: remove some parentheses", p.opts.Limits.Nesting)
		err.TooLarge = true
		return nil, err
	}
	c, err := p.alternatives()
	if err == nil && !p.take(")") {
		return nil, p.errorAt(open, "this ( is never closed: add a ) where the group ends")
	}
	p.depth--
	return c, err
}

// maxSlack is more words than any status has.
const maxSlack = 1 << 30

func (p *ruleParser) quotedPhrase() (condition, error) {
	start := p.at
	raw, err := p.quoted()
	if err != nil {
		return nil, err
	}
	var slack int64
	if tilde := p.at; p.take("~") {
		var ok bool
		if slack, ok = parseCount(p.word()); !ok {
			return nil, p.errorAt(tilde, `~ needs the number of words that may stand between, like "storm warning"~3`)
		}
	}
	t, err := newTerm(raw, int(min(slack, maxSlack)), p.accents)
	return t, p.blame(start, err)
}

// quoted reads text in quotes, in which \" is a quote and \\ a backslash.
func (p *ruleParser) quoted() (string, error) {
	open := p.at
	var raw []byte
	for p.at++; p.at < len(p.rule); p.at++ {
		if p.take(`"`) {
			return string(raw), nil
		}
		if strings.HasPrefix(p.rest(), `\"`) || strings.HasPrefix(p.rest(), `\\`) {
			p.at++
		}
		raw = append(raw, p.rule[p.at])
	}
	return "", p.errorAt(open, `this quote is never closed: add a " where the phrase ends`)
}
