package briefing

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/parallel"
	"adoagent/internal/safetext"
)

// The limits on pictures suit every provider.
const (
	maxPictures     = 5
	maxPictureBytes = 3_500_000
	// maxDownloads counts those that turn out to be of no use, too.
	maxDownloads = 15
)

var (
	// An address may hold spaces and pairs of brackets, as in "image (2).png". A title or a size may follow it.
	pictureMarkup = regexp.MustCompile(`!\[[^\]]*\]\(\s*<?((?:[^()<>\n]|\([^()\n]*\))+?)>?` +
		`(?:\s+"[^"\n]*"|\s+=\d*x\d*)*\s*\)|` +
		`(?i:<img\s(?:[^>]*\s)?src\s*=\s*(?:"([^"]+)"|'([^']+)'))`)
	pictureName = regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp)$`)
)

// pictureRef is a picture as someone has named it. Only its source is in our own words, and its name may be empty.
type pictureRef struct{ address, name, source string }

type picture struct {
	content           []byte
	extension, source string
}

// download is an attachment that turned out to be a picture, or the reason why it is of no use.
type download struct {
	picture
	problem string
}

// picturesIn lists the pictures that a Markdown text shows, which those in code are not.
func picturesIn(markdown, source string) (refs []pictureRef) {
	for _, match := range pictureMarkup.FindAllStringSubmatch(safetext.WithoutCode(markdown), -1) {
		refs = append(refs, pictureRef{address: html.UnescapeString(cmp.Or(match[1:]...)), source: source})
	}
	return refs
}

// threadPictures lists the request's own pictures, and then those of its thread, newest first.
func (b *Briefer) threadPictures(ctx context.Context, o Occasion) (p part, refs []pictureRef) {
	at := slices.IndexFunc(o.Threads, func(thread azdo.Thread) bool { return thread.ID == o.Thread })
	showsPicture := func(comment azdo.Comment) bool { return pictureMarkup.MatchString(comment.Text) }
	if at < 0 || !slices.ContainsFunc(o.Threads[at].Comments, showsPicture) {
		return p, nil
	}
	ctx, cancel := withTimeLimit(ctx, b.timeLimit)
	defer cancel()
	others := slices.DeleteFunc(slices.Clone(o.Waiting), func(r Request) bool { return r.Comment == o.Comment })
	c := readConversation(ctx, b.repo.Trust, o.Threads[at], others)
	p.failed("The pictures in the request's thread", c.err)
	for _, comment := range slices.Backward(c.said) {
		if comment.Marker != nil {
			continue
		} else if comment.ID == o.Comment {
			refs = append(picturesIn(comment.Text, "the request"), refs...)
		} else {
			refs = append(refs, picturesIn(comment.Text, "the request's thread")...)
		}
	}
	return p, refs
}

// wantedPicture is a picture of our own collection.
type wantedPicture struct {
	pictureRef
	attachment azdo.Attachment
}

// fetchPictures gives the first few pictures that can be had, and names the others.
func (b *Briefer) fetchPictures(ctx context.Context, refs []pictureRef) (p part) {
	ctx, cancel := withTimeLimit(ctx, b.timeLimit/2)
	defer cancel()
	leaveOut := func(ref pictureRef, reason string) {
		p.lack("The picture %s in %s is left out, since %s.", safetext.Head(ref.name, 100), ref.source, reason)
	}
	var wanted []wantedPicture
	for _, ref := range refs {
		attachment, isOurs := b.repo.Client.Attachment(ref.address, b.pr.Repository)
		isSame := func(other wantedPicture) bool { return other.attachment.Is(attachment) }
		if ref.name = cmp.Or(ref.name, attachment.Name, ref.address); !isOurs {
			leaveOut(ref, "it is no attachment of this repository or of a work item")
		} else if !slices.ContainsFunc(wanted, isSame) {
			wanted = append(wanted, wantedPicture{ref, attachment})
		}
	}
	fetch := func(w wantedPicture) download { return b.download(ctx, w.attachment) }
	for tried := 0; len(wanted) > 0 && len(p.pictures) < maxPictures && tried < maxDownloads; {
		batch := wanted[:min(len(wanted), maxPictures-len(p.pictures), maxDownloads-tried)]
		for i, d := range parallel.Map(concurrentReads, batch, fetch) {
			if d.source = batch[i].source; d.problem != "" {
				leaveOut(batch[i].pictureRef, d.problem)
			} else {
				p.pictures = append(p.pictures, d.picture)
			}
		}
		wanted, tried = wanted[len(batch):], tried+len(batch)
	}
	for _, w := range wanted {
		leaveOut(w.pictureRef, fmt.Sprintf("only %d are taken, of the first %d", maxPictures, maxDownloads))
	}
	return p
}

// download goes by a file's bytes, and not by its name.
func (b *Briefer) download(ctx context.Context, attachment azdo.Attachment) download {
	shared, _ := b.downloads.LoadOrStore(attachment, new(once[download]))
	return shared.(*once[download]).get(func() download {
		content, err := b.repo.Client.Download(ctx, attachment, maxPictureBytes+1)
		switch kind := strings.TrimPrefix(http.DetectContentType(content), "image/"); {
		case err != nil:
			return download{problem: fmt.Sprintf("it could not be read (%v)", err)}
		case len(content) > maxPictureBytes:
			return download{problem: "it is larger than 3.5 MB"}
		case !slices.Contains([]string{"png", "jpeg", "gif", "webp"}, kind):
			return download{problem: "it is not PNG, JPEG, GIF or WebP"}
		default:
			return download{picture: picture{content: content, extension: "." + kind}}
		}
	})
}

// NamesPicture reports whether an attachment of this name is fetched as a picture.
func NamesPicture(name string) bool { return pictureName.MatchString(name) }
