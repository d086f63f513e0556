package status

import "cmp"

// extendedText is the extended_tweet of a status whose text is truncated.
type extendedText struct {
	text        string
	entities    Entities
	hasEntities bool
}

func (p *Parser) readExtended(object *statusObject) (extended extendedText) {
	if !p.enter('{') {
		return extended
	}
	for p.more() {
		switch p.str() {
		case "full_text":
			extended.text = p.readText(object)
		case "entities":
			extended.entities, extended.hasEntities = p.readEntities(), true
		default:
			p.raw()
		}
	}
	return extended
}

func (p *Parser) readEntities() (entities Entities) {
	if !p.enter('{') {
		return entities
	}
	for p.more() {
		switch p.str() {
		case "hashtags":
			entities.Hashtags = p.readNames("text")
		case "symbols":
			entities.Cashtags = p.readNames("text")
		case "user_mentions":
			entities.Mentions = p.readNames("screen_name")
		case "urls":
			entities.Links = p.appendLinks(entities.Links)
		case "media":
			before := len(entities.Links)
			entities.Links = p.appendLinks(entities.Links)
			entities.HasMedia = len(entities.Links) > before
		default:
			p.raw()
		}
	}
	return entities
}

// readNames collects one string member from each object of an array.
func (p *Parser) readNames(member string) (names []string) {
	p.eachObject(func() {
		for p.more() {
			if p.str() != member {
				p.raw()
			} else if name := p.str(); name != "" {
				names = append(names, name)
			}
		}
	})
	return names
}

func (p *Parser) appendLinks(links []Link) []Link {
	p.eachObject(func() {
		var link Link
		var display string
		for p.more() {
			switch p.str() {
			case "url":
				link.Short = p.str()
			case "expanded_url":
				link.Expanded = p.str()
			case "display_url":
				display = p.raw()
			default:
				p.raw()
			}
		}
		if link.Expanded == "" {
			link.Expanded = p.unquote(cmp.Or(display, "null"))
		}
		links = append(links, link)
	})
	return links
}

// eachObject calls read inside each object of an array, and skips all else.
func (p *Parser) eachObject(read func()) {
	if !p.enter('[') {
		return
	}
	for p.more() {
		if p.enter('{') {
			read()
		}
	}
}
