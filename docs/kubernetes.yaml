apiVersion: v1
kind: Service
metadata:
  name: baton
spec:
  selector: {app: baton}
  ports:
    - {name: http, port: 8080}
    - {name: smpp, port: 2775}
---
# Gives each pod a name of its own, for the admin API.
apiVersion: v1
kind: Service
metadata:
  name: baton-nodes
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: baton}
  ports:
    - {name: admin, port: 8081}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: baton
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: baton}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: baton
spec:
  serviceName: baton-nodes
  replicas: 3
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: {app: baton}
  template:
    metadata:
      labels: {app: baton}
    spec:
      terminationGracePeriodSeconds: 40
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 65532}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: baton}
      containers:
        - name: baton
          image: baton # where you pushed the image that the Dockerfile builds
          args: [serve, --config, /etc/baton/baton.yaml]
          ports:
            - {name: http, containerPort: 8080}
            - {name: smpp, containerPort: 2775}
            - {name: admin, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 512Mi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/baton, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          secret: {secretName: baton}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
