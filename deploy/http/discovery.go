package main

// gRPC's health and reflection, for the public API as a whole. Each service's own would tell of half of it, and
// of the internal services too.

import (
	"context"
	"net/http"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1alpha"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoregistry"
)

const healthInterval = 2 * time.Second

type discovery struct {
	health.UnimplementedHealthServer
	server   *grpc.Server
	services map[string]*service // By full name.
	stopping context.Context
}

func newDiscovery(a *api, files *protoregistry.Files) *discovery {
	d := &discovery{server: grpc.NewServer(), services: map[string]*service{}, stopping: a.stopping}
	for _, m := range a.methods {
		d.services[string(m.Parent().FullName())] = m.service
	}
	// These fail only if the build's descriptors have them already.
	_ = files.RegisterFile(health.File_grpc_health_v1_health_proto)
	_ = files.RegisterFile(grpc_reflection_v1.File_grpc_reflection_v1_reflection_proto)
	_ = files.RegisterFile(grpc_reflection_v1alpha.File_grpc_reflection_v1alpha_reflection_proto)
	options := reflection.ServerOptions{Services: d, DescriptorResolver: files}
	health.RegisterHealthServer(d.server, d)
	grpc_reflection_v1.RegisterServerReflectionServer(d.server, reflection.NewServerV1(options))
	grpc_reflection_v1alpha.RegisterServerReflectionServer(d.server, reflection.NewServer(options))
	return d
}

func (d *discovery) serve(x *exchange) bool {
	if !strings.HasPrefix(x.request.URL.Path, "/grpc.") {
		return false
	}
	x.request.Body = http.MaxBytesReader(nil, x.request.Body, freeBytes) // gRPC reads ahead without a limit.
	d.server.ServeHTTP(x.response, x.request)
	return true
}

func (d *discovery) GetServiceInfo() map[string]grpc.ServiceInfo {
	all := d.server.GetServiceInfo()
	for name := range d.services {
		all[name] = grpc.ServiceInfo{}
	}
	return all
}

func (d *discovery) Check(ctx context.Context, asked *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	needed := map[*service]bool{}
	for name, at := range d.services {
		if asked.Service == "" || asked.Service == name {
			needed[at] = true
		}
	}
	if len(needed) == 0 {
		return nil, status.Error(codes.NotFound, "there is no such service")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var answer health.HealthCheckResponse
	for at := range needed {
		err := at.call(ctx, health.Health_Check_FullMethodName, []byte{}, func(packed []byte) error {
			return proto.Unmarshal(packed, &answer)
		})
		if err != nil || answer.Status != health.HealthCheckResponse_SERVING {
			return &health.HealthCheckResponse{Status: health.HealthCheckResponse_NOT_SERVING}, nil
		}
	}
	return &answer, nil
}

func (d *discovery) Watch(asked *health.HealthCheckRequest, stream health.Health_WatchServer) error {
	for last := health.HealthCheckResponse_UNKNOWN; ; {
		now, err := d.Check(stream.Context(), asked)
		if err != nil {
			now = &health.HealthCheckResponse{Status: health.HealthCheckResponse_SERVICE_UNKNOWN}
		}
		if now.Status != last {
			if err := stream.Send(now); err != nil {
				return err
			}
			last = now.Status
		}
		select {
		case <-time.After(healthInterval):
		case <-stream.Context().Done():
			return stream.Context().Err()
		case <-d.stopping.Done():
			return serviceUnavailable.status.Err()
		}
	}
}
