export { default } from '../../src/theme/without-fonts';
