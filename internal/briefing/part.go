package briefing

import (
	"fmt"
	"strings"
)

// part is what one source adds to a briefing.
type part struct {
	files    []file
	pictures []picture
	threads  []int
	// notes are our own words for the model. unread names what could not be read.
	notes, unread []string
}

// file is a text file of the briefing.
type file struct {
	// name and about are our own words.
	name, about string
	sections    []section
	// alwaysShown is set for a file that stands in the prompt whatever its size.
	alwaysShown bool
}

// section is foreign text, under the tag that marks it as data.
type section struct{ tag, text string }

// add adds a file, unless its sections are all empty.
func (p *part) add(name, about string, sections ...section) {
	f := file{name: name, about: about}
	for _, s := range sections {
		if strings.TrimSpace(s.text) != "" {
			f.sections = append(f.sections, s)
		}
	}
	if len(f.sections) > 0 {
		p.files = append(p.files, f)
	}
}

func (p *part) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}

// lack names something that is left out.
func (p *part) lack(format string, args ...any) {
	p.unread = append(p.unread, fmt.Sprintf(format, args...))
}

// failed names a read that failed, if it did.
func (p *part) failed(subject string, err error) {
	if err != nil {
		p.lack("%s could not be read (%v).", subject, err)
	}
}

func joined(parts ...part) (all part) {
	for _, p := range parts {
		all.files, all.pictures = append(all.files, p.files...), append(all.pictures, p.pictures...)
		all.notes, all.unread = append(all.notes, p.notes...), append(all.unread, p.unread...)
		all.threads = append(all.threads, p.threads...)
	}
	return all
}
