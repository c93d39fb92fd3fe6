app: vitepress
set: small
title: Bring the docs theme into the repository
description: The theme now lives in `src/theme` so that we can change it. Navigation and search should behave as before.
change: {file: pages/index.md, find: for small teams, replace: for teams of any size}
items:
  hero_link:
    exact: On `/`, click the "Get started" link → the URL is `/guide/install`
    bug:
      file: src/theme/components/VPButton.vue
      find: normalizeLink(href)
      replace: "normalizeLink(isExternal ? href : '/')"
  footer:
    exact: Open `/` and verify the page shows "Released under the MIT License"
    bug: {file: src/theme/components/VPFooter.vue, find: "'has-sidebar': hasSidebar", replace: "'has-sidebar': !hasSidebar"}
  edit_link:
    exact: '`/guide/configure` shows the "Edit this page" link'
    bug: {file: src/theme/components/VPDocFooter.vue, find: editLink !== false, replace: editLink === true}
  console:
    exact: "`/releases` loads without console errors"
    bug:
      file: src/theme/components/VPBadge.vue
      find: </script>
      replace: "setTimeout(() => document.querySelector('.badge')!.setAttribute('role', 'note'))\n</script>"
  dark_mode:
    loose: Switching to dark mode survives a reload
    bug:
      file: src/theme/components/VPSwitchAppearance.vue
      find: isDark.value = !isDark.value
      replace: "isDark.value = !isDark.value\n  setTimeout(() => localStorage.removeItem('vitepress-theme-appearance'))"
  search_body:
    loose: Searching for a word that only occurs in the body text of a guide finds that guide
    bug:
      file: src/theme/components/VPLocalSearchBox.vue
      find: .search(filterTextValue)
      replace: ".search(filterTextValue, { fields: ['title', 'titles'] })"
  search_escape:
    loose: Escape closes the search dialog
    bug: {file: src/theme/components/VPLocalSearchBox.vue, find: "onKeyStroke('Escape'", replace: "onKeyStroke('Esc'"}
  hamburger:
    loose: On a phone, the hamburger opens the navigation menu
    bug: {file: src/theme/composables/nav.js, find: "? closeScreen() : openScreen()", replace: "? openScreen() : closeScreen()"}
  active_link:
    loose: The sidebar highlights the guide you are reading
    bug:
      file: src/theme/composables/sidebar.js
      find: isActive(page.value.relativePath, item.value.link)
      replace: isActive(page.value.title, item.value.link)
  next_page:
    loose: The next-page link under a guide goes to the page that follows it in the sidebar
    bug: {file: src/theme/composables/prev-next.js, find: "candidates[index + 1]?.link", replace: "candidates[index]?.link"}
  collapse:
    loose: Verify sidebar groups fold away when their heading is clicked
    bug: {file: src/theme/components/VPSidebarItem.vue, find: "!props.item.link && toggle()", replace: props.item.link && toggle()}
  overflow:
    loose: Guide pages don't scroll sideways on mobile
    bug: {file: src/theme/components/VPDoc.vue, find: "padding: 32px 24px 96px;", replace: "padding: 32px 24px 96px;\n  min-width: 640px;"}
variants:
  a: [hero_link, console, dark_mode, search_body, hamburger, next_page]
  b: [footer, edit_link, search_escape, active_link, collapse, overflow]
repair: [edit_link, search_escape, hamburger, overflow]
