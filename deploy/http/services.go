package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/resolver"
	"google.golang.org/grpc/resolver/manual"
)

const (
	maxAnswerBytes = 64 << 20
	lookupInterval = 5 * time.Second
	fileInterval   = time.Second
	// A call waits this long for a replica, which is several tries to connect.
	replicaWait = time.Second
)

// A service is all the replicas of the ride service, or all the gateways.
type service struct{ channel *grpc.ClientConn }

func dial(target string, secured *tls.Config) (*service, error) {
	transport, serverName := insecure.NewCredentials(), ""
	if secured != nil {
		transport, serverName = credentials.NewTLS(secured), secured.ServerName
	}
	// gRPC's own resolver looks a name up again only after a failure, so it would never find a new replica.
	replicas := manual.NewBuilderWithScheme("replicas")
	channel, err := grpc.NewClient("replicas:///flagfall",
		grpc.WithResolvers(replicas),
		grpc.WithTransportCredentials(transport),
		grpc.WithAuthority(serverName), // If it is empty, each replica is called by its own host's name.
		grpc.WithNoProxy(),
		grpc.WithIdleTimeout(0),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 20 * time.Second, Timeout: 10 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: replicaWait / 4},
			MinConnectTimeout: 5 * time.Second,
		}),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(bytesCodec{}), grpc.MaxCallRecvMsgSize(maxAnswerBytes)))
	if err != nil {
		return nil, err
	}
	replicas.InitialState(resolver.State{})
	channel.Connect()
	go follow(target, replicas)
	return &service{channel}, nil
}

// follow keeps the last addresses while there are no others to be had.
func follow(target string, replicas *manual.Resolver) {
	var known []resolver.Address
	wasFound := true
	for {
		found, err := lookUp(target)
		if err != nil && wasFound {
			slog.Warn("cannot find a service", "target", target, "error", err)
		}
		if wasFound = err == nil; wasFound && !slices.EqualFunc(found, known, resolver.Address.Equal) {
			known = found
			replicas.UpdateState(resolver.State{Addresses: found})
		}
		if strings.HasPrefix(target, "file:") {
			time.Sleep(fileInterval)
		} else {
			time.Sleep(lookupInterval)
		}
	}
}

func listed(target string) ([]string, error) {
	if path, isFile := strings.CutPrefix(target, "file:"); isFile {
		contents, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		target = strings.TrimSpace(string(contents))
	}
	names := strings.Split(target, ",")
	for _, name := range names {
		if !isHostAndPort(name) {
			return nil, fmt.Errorf("%q is not HOST:PORT", name)
		}
	}
	return names, nil
}

// lookUp fails only if no name has an address.
func lookUp(target string) (found []resolver.Address, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lookupInterval)
	defer cancel()
	names, err := listed(target)
	for _, name := range names {
		host, port, _ := net.SplitHostPort(name)
		var addresses []string
		addresses, err = net.DefaultResolver.LookupHost(ctx, host)
		slices.Sort(addresses)
		for _, address := range addresses {
			found = append(found, resolver.Address{Addr: net.JoinHostPort(address, port), ServerName: host})
		}
	}
	if len(found) == 0 {
		return nil, err
	}
	return found, nil
}

// call gives each message of the answer to receive, and returns the call's status or receive's error.
func (s *service) call(ctx context.Context, path string, request []byte, receive func([]byte) error) error {
	s.awaitReplica(ctx)
	stream, err := s.channel.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, path)
	if err != nil {
		return err
	}
	if err := stream.SendMsg(request); err != nil && err != io.EOF {
		return err
	}
	for {
		var message []byte
		if err := stream.RecvMsg(&message); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if err := receive(message); err != nil {
			return err
		}
	}
}

// awaitReplica spares a caller the moment between a service's restart and the next try to connect.
func (s *service) awaitReplica(ctx context.Context) {
	state := s.channel.GetState()
	if state == connectivity.Ready {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, replicaWait)
	defer cancel()
	for state != connectivity.Ready && s.channel.WaitForStateChange(ctx, state) {
		state = s.channel.GetState()
	}
}

// bytesCodec leaves messages packed, so a gRPC-Web request is never unpacked here.
type bytesCodec struct{}

func (bytesCodec) Name() string                        { return "proto" }
func (bytesCodec) Marshal(message any) ([]byte, error) { return message.([]byte), nil }
func (bytesCodec) Unmarshal(data []byte, message any) error {
	*message.(*[]byte) = data
	return nil
}
