const guide = (text, page) => ({ text, link: `/guide/${page}` });

export default {
  title: 'Lantern',
  srcDir: 'pages',
  cleanUrls: true,
  head: [['link', { rel: 'icon', href: 'data:,' }]],
  vite: {
    server: { host: '127.0.0.1', port: Number(process.env.PORT ?? 5173) },
    optimizeDeps: {
      include: ['@vueuse/core', '@vueuse/integrations/useFocusTrap', 'mark.js/src/vanilla.js', 'minisearch'],
    },
  },
  themeConfig: {
    search: { provider: 'local' },
    nav: [guide('Guide', 'install'), { text: 'Releases', link: '/releases' }],
    sidebar: {
      '/guide/': [
        { text: 'Basics', collapsed: false, items: [guide('Install', 'install'), guide('Configure', 'configure')] },
        { text: 'Production', collapsed: false, items: [guide('Deploy', 'deploy'), guide('Monitor', 'monitor')] },
      ],
    },
    editLink: { pattern: 'https://example.com/lantern/edit/main/pages/:path' },
    footer: { message: 'Released under the MIT License', copyright: 'The Lantern project' },
  },
};
