package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const sessionLife = 12 * time.Hour

func (t Token) sign(purpose, value string) string {
	mac := hmac.New(sha256.New, []byte(t.Secret))
	fmt.Fprintf(mac, "flakewarden %s %q %q", purpose, value, t.Name)
	return hex.EncodeToString(mac.Sum(nil))
}

// cookieName differs by port and by token. A browser shares a host's cookies among
// all its ports, so with one name a second dashboard would sign people out of the first.
func (t Token) cookieName(r *http.Request) string {
	return "flakewarden_session_" + t.sign("cookie", strings.ToLower(r.Host))[:12]
}

// session returns a cookie's value. It is signed with the secret and does not hold
// it, so it needs no state on the server and ends when the token is taken away.
func (t Token) session(end int64) string {
	until := strconv.FormatInt(end, 10)
	return until + "." + t.sign("session", until)
}

// signedIn returns the token whose session the request carries.
func (d *Dashboard) signedIn(r *http.Request) (Token, bool) {
	for _, t := range d.options.Tokens {
		for _, cookie := range r.CookiesNamed(t.cookieName(r)) {
			until, _, _ := strings.Cut(cookie.Value, ".")
			end, _ := strconv.ParseInt(until, 10, 64)
			if d.options.Now().Unix() < end && hmac.Equal([]byte(cookie.Value), []byte(t.session(end))) {
				return t, true
			}
		}
	}
	return Token{}, false
}

type loginForm struct {
	Next, Problem string
	// Interrupted is set if the visitor sent a form, which now waits for them at Next.
	Interrupted bool
}

func (d *Dashboard) loginPage(w http.ResponseWriter, r *request) error {
	return d.render(w, r, http.StatusOK, "login", loginForm{Next: r.query.Get("next")})
}

// askToSignIn shows the sign-in page in place of the answer, and leads back to where the visitor was.
func (d *Dashboard) askToSignIn(w http.ResponseWriter, r *request) error {
	form := loginForm{Next: link("./"+r.path, r.query)}
	if r.Method == http.MethodPost {
		form = loginForm{Next: d.backWithDraft(r).String(), Interrupted: true}
	}
	return d.render(w, r, http.StatusUnauthorized, "login", form)
}

func (d *Dashboard) login(w http.ResponseWriter, r *request) error {
	next := r.PostForm.Get("next")
	t, ok := d.token(r.PostForm.Get("token"))
	if !ok {
		form := loginForm{Next: next, Problem: "That token is not known here."}
		return d.render(w, r, http.StatusUnauthorized, "login", form)
	}
	d.endSessions(w, r)
	end := d.options.Now().Add(sessionLife).Unix()
	setCookie(w, r, t.cookieName(r.Request), t.session(end), int(sessionLife.Seconds()))
	to, _ := d.ownAddress(next)
	redirect(w, to.String())
	return nil
}

func (d *Dashboard) logout(w http.ResponseWriter, r *request) error {
	d.endSessions(w, r)
	redirect(w, "./")
	return nil
}

// endSessions clears this dashboard's cookies, and leaves those of others on the host.
func (d *Dashboard) endSessions(w http.ResponseWriter, r *request) {
	for _, t := range d.options.Tokens {
		if name := t.cookieName(r.Request); len(r.CookiesNamed(name)) > 0 {
			setCookie(w, r, name, "", -1)
		}
	}
}

// setCookie names no path, so that the browser confines the cookie to the prefix.
func setCookie(w http.ResponseWriter, r *request, name, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}
