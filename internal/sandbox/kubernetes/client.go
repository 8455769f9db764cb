package kubernetes

import (
	"context"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/glovebox/glovebox/internal/wire/contract"
	"github.com/glovebox/glovebox/internal/wire/version"
)

// requestTimeout leaves room for a cluster's admission webhooks, each of which may take 30 seconds.
const requestTimeout = time.Minute

// silenceClientLog keeps client-go from writing lines in a format of its own to standard error. Its calls return their errors too.
var silenceClientLog = sync.OnceFunc(func() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) })

// client reaches the pods of one namespace. The generated clientset would bring in the types of every other API.
type client struct {
	config     *rest.Config
	rest       *rest.RESTClient
	parameters runtime.ParameterCodec
	namespace  string
}

// newClient finds the cluster as kubectl does. An empty namespace means the current one.
func newClient(namespace string) (*client, error) {
	silenceClientLog()
	var overrides clientcmd.ConfigOverrides
	overrides.Context.Namespace = namespace
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, contract.Failf(contract.CauseEngine, "no Kubernetes cluster is configured: set KUBECONFIG to a kubeconfig file, or run Glovebox in a pod that has a service account")
	}
	if err == nil {
		namespace, _, err = loader.Namespace() // This is the override, if there is one.
	}
	if err != nil {
		return nil, contract.Failf(contract.CauseEngine, "reading the kubeconfig file: %w", err)
	}
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath = "/api"
	config.GroupVersion = &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent = "glovebox/" + version.String()
	config.WarningHandler = rest.NoWarnings{}
	config.QPS = -1 // The API server has its own flow control.
	restClient, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, contract.Failf(contract.CauseEngine, "the kubeconfig file cannot be used: %w", err)
	}
	return &client{config: config, rest: restClient, parameters: runtime.NewParameterCodec(scheme), namespace: namespace}, nil
}

func (c *client) pods(verb string) *rest.Request {
	return c.rest.Verb(verb).Namespace(c.namespace).Resource("pods")
}

// create returns the pod as the cluster has admitted it.
func (c *client) create(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	var admitted corev1.Pod
	return &admitted, c.pods("POST").Timeout(requestTimeout).Body(pod).Do(ctx).Into(&admitted)
}

func (c *client) get(ctx context.Context, name string) (*corev1.Pod, error) {
	var pod corev1.Pod
	return &pod, c.pods("GET").Name(name).Timeout(requestTimeout).Do(ctx).Into(&pod)
}

func (c *client) list(ctx context.Context, options metav1.ListOptions) ([]corev1.Pod, error) {
	var list corev1.PodList
	err := c.pods("GET").VersionedParams(&options, c.parameters).Timeout(requestTimeout).Do(ctx).Into(&list)
	return list.Items, err
}

// watch reports what happens to a pod after the given state of it.
func (c *client) watch(ctx context.Context, pod *corev1.Pod) (watch.Interface, error) {
	options := metav1.ListOptions{Watch: true, FieldSelector: "metadata.name=" + pod.Name, ResourceVersion: pod.ResourceVersion}
	return c.pods("GET").VersionedParams(&options, c.parameters).Watch(ctx)
}

// remove asks for a pod to be deleted, if it is still there. It stays listed until its node has stopped it.
func (c *client) remove(ctx context.Context, name string) error {
	err := c.pods("DELETE").Name(name).Timeout(requestTimeout).Do(ctx).Error()
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	return c.requestFailure(ctx, "removing the pod "+name, err)
}
