package pilot

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
)

const maxPayload = 1 << 20

// gateway serves the webhooks and the health endpoint.
type gateway struct {
	secret    string
	health    *atomic.Pointer[health]
	onItem    func(id int)
	onComment func()
}

func (g gateway) handler() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /webhooks/azuredevops", g.receive)
	routes.HandleFunc("GET /health", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(g.health.Load())
	})
	return routes
}

// receive takes a payload for a hint only: the item is read again from the service.
func (g gateway) receive(w http.ResponseWriter, r *http.Request) {
	_, password, _ := r.BasicAuth()
	// Digests, so that the time taken does not tell the length either.
	given, wanted := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(g.secret))
	if g.secret != "" && subtle.ConstantTimeCompare(given[:], wanted[:]) != 1 {
		w.Header().Set("WWW-Authenticate", `Basic realm="adoagent"`)
		http.Error(w, "the password is not webhook_secret", http.StatusUnauthorized)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, "the payload is over 1 MiB: send minimal resource details", http.StatusRequestEntityTooLarge)
		return
	}
	var event struct {
		PublisherID, EventType string
		Resource               struct {
			ID, WorkItemID int
			Revision       struct{ ID int }
		}
	}
	// Other events have other types under the same names, and must get their 2xx too.
	decodeErr := json.Unmarshal([]byte(strings.TrimPrefix(string(body), "\ufeff")), &event)
	if _, otherShape := errors.AsType[*json.UnmarshalTypeError](decodeErr); err != nil || decodeErr != nil && !otherShape {
		http.Error(w, "the payload is not JSON", http.StatusBadRequest)
		return
	}
	switch {
	case event.PublisherID != "tfs":
	case event.EventType == "workitem.created":
		g.onItem(event.Resource.ID)
	case event.EventType == "workitem.updated": // Here resource.id numbers the update.
		g.onItem(cmp.Or(event.Resource.Revision.ID, event.Resource.WorkItemID))
	case event.EventType == "ms.vss-code.git-pullrequest-comment-event",
		strings.HasPrefix(event.EventType, "git.pullrequest."):
		g.onComment()
	}
	w.WriteHeader(http.StatusOK)
}
