package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 3 * time.Second
	pingTimeout    = time.Second // for a connection that has been idle
	lookUpConns    = 4
)

var errMalformedURL = errors.New("the PostgreSQL URL is not of the form postgres://user:password@host:port/database?name=value, " +
	"with any @ / ? & % or space inside a value percent-encoded")

// parseURL never quotes the URL: in a malformed one, the password could be anywhere.
func parseURL(url string) (*pgxpool.Config, error) {
	scheme, rest, _ := strings.Cut(url, "://")
	credentials := rest[:max(0, strings.LastIndexByte(rest, '@'))]
	// With one of these unescaped, part of the password would be taken for a name, and show in errors.
	if scheme != "postgres" && scheme != "postgresql" || strings.ContainsAny(credentials, "@/?") {
		return nil, errMalformedURL
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, withoutURL(err)
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = lookUpConns
	}
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "baton")
	return config, nil
}

// withoutURL keeps what pgx says of a setting, but not of the syntax, where it quotes pieces.
func withoutURL(err error) error {
	parse, ok := errors.AsType[*pgconn.ParseConfigError](err)
	if !ok {
		return errMalformedURL
	}
	parse.ConnString = ""
	reason := strings.TrimPrefix(parse.Error(), "cannot parse ``: ")
	if strings.HasPrefix(reason, "failed to parse") {
		return errMalformedURL
	}
	return fmt.Errorf("the PostgreSQL URL: %s", reason)
}
