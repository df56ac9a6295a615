package publish

import (
	"slices"

	"adoagent/internal/finding"
	"adoagent/internal/marker"
)

// entries stores the findings that have no thread, the gravest first. Each gets room for its short form before any is
// stored whole. After a failure, one that was to get a thread is stored still, since that may be what failed.
func (md markdown) entries(records []finding.Tracked, failed bool) (entries []marker.Entry) {
	var overflow, others []marker.Entry
	for _, r := range slices.Concat(finding.InState(records, finding.Open), finding.InState(records, finding.Dismissed)) {
		if r.InSummary() {
			others = append(others, md.entry(r.Record))
		} else if r.Overflow || failed && r.ID.Entry != 0 {
			overflow = append(overflow, md.entry(r.Record))
		}
	}
	room := marker.EntriesRoom
	for _, entry := range append(overflow, others...) {
		if size := entry.Short().Size(); size <= room {
			entries, room = append(entries, entry), room-size
		}
	}
	for i, entry := range entries {
		if more := entry.Size() - entry.Short().Size(); more <= room {
			room -= more
		} else {
			entries[i] = entry.Short()
		}
	}
	return entries
}

func (md markdown) entry(r finding.Record) marker.Entry {
	r.Finding = md.withoutSecrets(r.Finding)
	return r.Entry()
}

// withoutSecrets readies a finding for a marker, whose encoding would hide a secret from any later masking.
func (md markdown) withoutSecrets(f finding.Finding) finding.Finding {
	f.Also = slices.Clone(f.Also)
	texts := []*string{&f.Title, &f.Body, &f.File, &f.Suggestion, &f.Place.Quote}
	for i := range f.Also {
		texts = append(texts, &f.Also[i].Quote)
	}
	for _, text := range texts {
		*text = md.secrets.Clean(*text)
	}
	return f
}
