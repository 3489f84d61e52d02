//go:build unix

// Package rabbitmq_test runs the relay against a real broker.
package rabbitmq_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"go.uber.org/goleak"

	"github.com/baton/baton/test/stage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	install  = "apt-get install rabbitmq-server"
	password = "p4ss-w0rd"
	bootsIn  = 3 * time.Minute
)

// broker is a RabbitMQ with all its files in one directory, and all its ports on loopback.
type broker struct {
	t       *testing.T
	address string
	program string
	env     []string
	log     string
	server  *exec.Cmd
}

const settings = `listeners.tcp.1 = %s
default_user = baton
default_pass = ` + password + `
distribution.listener.interface = 127.0.0.1
disk_free_limit.absolute = 1MB
`

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

func startBroker(t *testing.T) *broker {
	// Debian's wrapper on the PATH would change the user, and write under /var.
	b := &broker{t: t, address: stage.StableAddress(), program: stage.Program(t, install, "/usr/lib/rabbitmq/bin/rabbitmq-server")}
	dir, names := stage.Scratch(t), portOf(stage.StableAddress())
	in := func(name string) string { return filepath.Join(dir, name) }
	stage.Check(t, os.WriteFile(in("rabbitmq.conf"), fmt.Appendf(nil, settings, b.address), 0o600))
	b.log, b.env = in("output"), []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LANG=C.UTF-8", "ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT=" + names, "ERL_CRASH_DUMP_BYTES=0",
		"RABBITMQ_NODENAME=baton@localhost", "RABBITMQ_DIST_PORT=" + portOf(stage.StableAddress()),
		"RABBITMQ_CONF_ENV_FILE=" + in("env"), "RABBITMQ_CONFIG_FILE=" + in("rabbitmq.conf"), "RABBITMQ_ADVANCED_CONFIG_FILE=" + in("advanced.config"),
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + in("plugins"), "RABBITMQ_MNESIA_BASE=" + in("data"), "RABBITMQ_LOG_BASE=" + in("log"),
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=+sbwt none +sbwtdcpu none +sbwtdio none", // no spinning, beside other tests
		"RUNNING_UNDER_SYSTEMD=true", // the script becomes the server, so signals reach that
	}
	// Left to itself the broker would start an epmd that stays for good.
	epmd := exec.Command(stage.Program(t, install, "epmd"))
	epmd.Env = b.env
	stage.Check(t, epmd.Start())
	t.Cleanup(func() {
		b.stop(syscall.SIGKILL)
		_ = epmd.Process.Kill()
		_ = epmd.Wait()
	})
	stage.Eventually(t, func() error {
		conn, err := net.Dial("tcp", "127.0.0.1:"+names)
		if err == nil {
			conn.Close()
		}
		return err
	})
	b.start()
	return b
}

func (b *broker) url() string { return "amqp://baton:" + password + "@" + b.address + "/" }

func (b *broker) start() {
	log, err := os.Create(b.log)
	stage.Check(b.t, err)
	defer log.Close()
	b.server = exec.Command(b.program)
	b.server.Env, b.server.Dir, b.server.Stdout, b.server.Stderr = b.env, filepath.Dir(b.log), log, log
	stage.Check(b.t, b.server.Start())
	for deadline := time.Now().Add(bootsIn); ; time.Sleep(50 * time.Millisecond) {
		if conn, err := amqp.Dial(b.url()); err == nil {
			conn.Close()
			return
		} else if time.Now().After(deadline) {
			output, _ := os.ReadFile(b.log)
			b.t.Fatalf("the broker did not start: %v\n%s", err, output)
		}
	}
}

func (b *broker) control(t *testing.T, arguments ...string) {
	t.Helper()
	cmd := exec.Command(filepath.Join(filepath.Dir(b.program), "rabbitmqctl"), arguments...)
	cmd.Env = append(slices.Clone(b.env), "RABBITMQ_CTL_ERL_ARGS=-kernel inet_dist_use_interface {127,0,0,1}")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("rabbitmqctl: %v\n%s", err, output)
	}
}

func (b *broker) signal(s syscall.Signal) { _ = b.server.Process.Signal(s) }

func (b *broker) stop(s syscall.Signal) {
	if b.server != nil {
		b.signal(s)
		_ = b.server.Wait()
		b.server = nil
	}
}

func (b *broker) channel(t *testing.T) (_ *amqp.Channel, done func()) {
	t.Helper()
	conn, err := amqp.Dial(b.url())
	stage.Check(t, err)
	channel, err := conn.Channel()
	stage.Check(t, err)
	return channel, func() { conn.Close() }
}

// bind makes a durable queue, with the name of the topic exchange that feeds it.
func (b *broker) bind(t *testing.T, name, key string, arguments amqp.Table) {
	t.Helper()
	channel, done := b.channel(t)
	defer done()
	stage.Check(t, channel.ExchangeDeclare(name, amqp.ExchangeTopic, true, false, false, false, nil))
	_, err := channel.QueueDeclare(name, true, false, false, false, arguments)
	stage.Check(t, err)
	stage.Check(t, channel.QueueBind(name, key, name, false, nil))
}

// consume takes from a queue until it has had so many different events. It returns all that came, in order.
func (b *broker) consume(t *testing.T, queue string, events int) (all []amqp.Delivery) {
	t.Helper()
	channel, done := b.channel(t)
	defer done()
	deliveries, err := channel.Consume(queue, "", false, false, false, false, nil)
	stage.Check(t, err)
	for seen := map[string]bool{}; len(seen) < events; {
		select {
		case d := <-deliveries:
			stage.Check(t, d.Ack(false))
			all, seen[d.MessageId] = append(all, d), true
		case <-time.After(2 * stage.Patience):
			t.Fatalf("the queue had %d of %d events", len(seen), events)
		}
	}
	stage.Check(t, channel.Close()) // which returns once the acknowledgements have been read
	return all
}
