package briefing

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim"
)

// png is how such a file starts. The tests put a name after it.
const png = "\x89PNG\r\n\x1a\n"

func (b written) pictures() (names []string) {
	for _, path := range b.Pictures {
		names = append(names, strings.TrimPrefix(b.files[filepath.Base(path)], png))
	}
	return names
}

func (w *world) paste(name, content string) string {
	return fmt.Sprintf("![%s](%s)\n", name, w.AttachToPullRequest(w.pull, name, []byte(content)))
}

func TestPicturesAsPeopleWriteThem(t *testing.T) {
	for markdown, want := range map[string]string{
		"see ![a.png](http://h/a%20b.png) and (more)": "http://h/a%20b.png",
		"![](http://h/image (2).png)":                 "http://h/image (2).png",
		`![x](<http://h/a b.png> "title")`:            "http://h/a b.png",
		"![x](http://h/a.png =500x)":                  "http://h/a.png",
		`<IMG alt="x" src='http://h/a?b=1&amp;c=2'>`:  "http://h/a?b=1&c=2",
		"[link](http://h/a.png) `![x](http://h/b)`":   "",
	} {
		got := ""
		for _, ref := range picturesIn(markdown, "") {
			got += ref.address
		}
		assert.Equal(t, want, got, markdown)
	}
}

func TestPicturesComeFromOurCollectionAndPeopleWhoMayAsk(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("an address was fetched as it was written: %s", r.URL)
	}))
	defer elsewhere.Close()
	w := smallWorld(t)
	thread := w.thread(w.Contributor, "active", w.paste("first shot.png", png+"first"))
	w.reply(w.Reader, thread, w.paste("stranger.png", png+"stranger"))
	twice := w.paste("Request (2).png", png+"request")
	request := w.reply(w.Contributor, thread, "AI: like this\n"+twice+twice+
		w.paste("photo.png", "\xff\xd8\xff photo")+
		w.paste("page.png", "<html>")+
		w.paste("huge.png", png+strings.Repeat("x", maxPictureBytes))+
		strings.Replace(w.paste("here.png", png), "here.png)", "gone.png)", 1)+
		strings.Replace(w.paste("foreign.png", png), w.Address(), elsewhere.URL, 1))
	next := w.reply(w.Contributor, thread, "AI: next\n"+w.paste("next.png", png+"next"))
	briefer, o := w.briefer()
	o.Thread, o.Comment, o.Waiting = thread, request, []Request{{thread, request, ""}, {thread, next, ""}}

	b := w.write(briefer, o)
	assert.Equal(t, []string{"request", "\xff\xd8\xff photo", "first"}, b.pictures())
	assert.Equal(t, filepath.Join(b.Dir, "picture-2.jpeg"), b.Pictures[1])
	assert.Len(t, b.Unread, 4)
	for _, want := range []string{
		"page.png.*not PNG", "huge.png.*larger than 3.5 MB", "gone.png.*HTTP 404", elsewhere.URL + ".*no attachment",
	} {
		assert.Regexp(t, want, b.unread())
	}
	before := w.count(sim.OpGetPullAttachment)
	assert.Len(t, w.write(briefer, o).Pictures, 3)
	assert.Equal(t, before, w.count(sim.OpGetPullAttachment))
}

func TestOnlyFivePicturesAreFetched(t *testing.T) {
	w, text := smallWorld(t), "AI: look\n"
	for i := range 7 {
		text += w.paste(fmt.Sprint(i, ".png"), fmt.Sprint(png, i))
	}
	thread := w.thread(w.Contributor, "active", text)
	briefer, o := w.briefer()
	o.Thread, o.Comment = thread, 1
	b := w.write(briefer, o)
	assert.Equal(t, []string{"0", "1", "2", "3", "4"}, b.pictures())
	assert.Equal(t, 5, w.count(sim.OpGetPullAttachment))
	assert.Regexp(t, "^The picture 5.png .*\nThe picture 6.png .*$", b.unread())
}
