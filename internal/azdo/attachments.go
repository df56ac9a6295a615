package azdo

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// These match what follows the collection in an address. The project is optional.
	itemAttachment = regexp.MustCompile(
		`(?i)^(?:[^/]+/)?_apis/wit/attachments/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})/?$`)
	pullAttachment = regexp.MustCompile(
		`(?i)^(?:[^/]+/)?_apis/git/repositories/([^/]+)/pullRequests/(\d{1,9})/attachments/([^/\\]*[^/\\.])$`)
	// formerAddress is an organization's other address, which still works and stands in older texts.
	formerAddress = regexp.MustCompile(`^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?`)
)

// Attachment names a file that someone has put into a work item or a pull request. It holds no address, since people
// write those, and our credential must go to our own collection only.
type Attachment struct {
	// Name is the file's name. A work item's attachment may have none.
	Name string

	// One of these is set.
	id, pullRequest string
}

// Is reports whether both are the same file. An address may give a work item's attachment any name.
func (a Attachment) Is(other Attachment) bool { return a == other || a.id != "" && a.id == other.id }

// Attachment reads the address of an attachment, and reports whether it is one in our collection: of any work item, or
// of a pull request in this repository.
func (c *Client) Attachment(address string, repository Repository) (Attachment, bool) {
	collection, err := url.Parse(c.CollectionURL + "/")
	if err != nil {
		return Attachment{}, false
	}
	parsed, err := collection.Parse(address)
	if err != nil {
		return Attachment{}, false
	}
	rest, isOurs := strings.CutPrefix(place(parsed), place(collection))
	if match := itemAttachment.FindStringSubmatch(rest); isOurs && match != nil {
		return Attachment{Name: parsed.Query().Get("fileName"), id: match[1]}, true
	}
	match := pullAttachment.FindStringSubmatch(rest)
	names := []string{strings.ToLower(repository.ID), strings.ToLower(repository.Name), strings.ToLower(c.Repository)}
	if !isOurs || match == nil || !slices.Contains(names, match[1]) {
		return Attachment{}, false
	}
	name := parsed.Path[strings.LastIndexByte(parsed.Path, '/')+1:] // As it was written, and not in lower case.
	return Attachment{Name: name, pullRequest: match[2]}, true
}

// place is an address's host and path, in the one form that all spellings of it share.
func place(address *url.URL) string {
	host := strings.TrimSuffix(strings.TrimSuffix(address.Host, ":443"), ":80")
	return formerAddress.ReplaceAllString(strings.ToLower(host+address.Path), "dev.azure.com/$1/")
}

// Download reads the first bytes of an attachment, up to limit.
func (c *Client) Download(ctx context.Context, a Attachment, limit int) ([]byte, error) {
	needs, file := readWorkItems, resource{
		location: "e07b5fa4-1499-494d-a496-64b860fd64ff", version: "7.1-preview.3",
		route: map[string]string{"id": a.id}, query: url.Values{"download": {"true"}},
	}
	if a.id == "" {
		needs, file = readCode, resource{
			location: "965d9361-878b-413b-a494-45d5b5fd8ab7", version: "7.1-preview.1",
			route: map[string]string{"repositoryId": c.Repository, "pullRequestId": a.pullRequest, "fileName": a.Name},
		}
	}
	response, err := c.get(ctx, file, "application/octet-stream")
	if err != nil {
		return nil, c.explain(err, needs, "download %s", cmp.Or(a.Name, a.id))
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, int64(limit)))
}
