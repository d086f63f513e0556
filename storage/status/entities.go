package status

// extendedText is the extended_tweet of a status whose text is truncated.
type extendedText struct {
	// text is still in its quotes.
	text        string
	entities    Entities
	hasEntities bool
}

func (p *Parser) readExtended(object *statusObject) (extended extendedText) {
	if !p.in.Enter('{') {
		return extended
	}
	for p.in.Member() {
		switch p.in.Name {
		case "full_text":
			extended.text = p.readText(object)
		case "entities":
			extended.entities, extended.hasEntities = p.readEntities(), true
		default:
			p.in.Raw()
		}
	}
	return extended
}

func (p *Parser) readEntities() (entities Entities) {
	if !p.in.Enter('{') {
		return entities
	}
	for p.in.Member() {
		switch p.in.Name {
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
			p.in.Raw()
		}
	}
	return entities
}

// readNames collects one string member from each object of an array.
func (p *Parser) readNames(member string) (names []string) {
	p.eachObject(func() {
		for p.in.Member() {
			if p.in.Name != member {
				p.in.Raw()
			} else if name := p.in.Text(); name != "" {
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
		for p.in.Member() {
			switch p.in.Name {
			case "url":
				link.Short = p.in.Text()
			case "expanded_url":
				link.Expanded = p.in.Text()
			case "display_url":
				display = p.in.Raw()
			default:
				p.in.Raw()
			}
		}
		if link.Expanded == "" {
			link.Expanded = p.in.Unquote(display)
		}
		links = append(links, link)
	})
	return links
}

// eachObject calls read inside each object of an array, and skips all else.
func (p *Parser) eachObject(read func()) {
	if !p.in.Enter('[') {
		return
	}
	for p.in.Element() {
		if p.in.Enter('{') {
			read()
		}
	}
}
