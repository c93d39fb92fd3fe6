export default {
  server: { host: '127.0.0.1', port: Number(process.env.PORT ?? 5173) },
  build: { target: 'es2020' },
};
